#pragma once

#include <cstdint>
#include <vector>

#include "ir/function.h"

namespace comber::opt {

/// What an instruction has to do with helper lanes.
enum class QuadRole : uint8_t {
  none,
  needs,       ///< It reads the other lanes of its quad, or gives them a value to read.
  may_need,    ///< The same, if anything else in the shader does.
  prefers,     ///< A parameter load or its interpolation, which is cheaper while whole quads are on.
  observes,    ///< It would notice helper lanes, or they might not survive it.
  has_effect,  ///< Helper lanes must not run it.
  demotes,
  asks,  ///< Whether the lane is a real pixel.
};
QuadRole quad_role(const ir::Function& function, const FunctionInfo& info, ir::Value value);

/// How long a shader keeps its helper lanes.
struct QuadNeeds {
  bool uses_helpers = false;
  /// They leave before this instruction, which every other lane reaches exactly once unless it is discarded or traps.
  /// It is `no_value` if every path discards its lanes.
  ir::Value first_exact = ir::no_value;
  bool all_pass_there = false;        ///< No lane leaves the shader in another way.
  std::vector<bool> starts_exact;     ///< By block.
  std::vector<bool> is_needed_after;  ///< By value, for a demotion: whether its lanes must go on as helpers.
};

/// Requires  blocks in reverse post-order with their dominators, and `exit` the only return of lanes that are kept.
QuadNeeds find_quad_needs(const ir::Function& function, const FunctionInfo& info, ir::BlockId exit);

}  // namespace comber::opt

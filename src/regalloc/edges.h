#pragma once

#include <vector>

#include "regalloc/registers.h"

namespace comber::regalloc {

/// Code that must run on a critical edge, and only there.
struct EdgeCode {
  mir::BlockId from;
  uint32_t edge;  ///< Into the block's successors.
  uint32_t slot;  ///< Into the successor's predecessors.
  std::vector<mir::Inst> code;
};

/// Gives each edge a block. On the lanes' graph the edge leaves a latch, and the block follows it as the loop's new
/// latch. On the wave's graph the block goes last, for `tidy-branches` to place. `edges` ascend by source.
void split_edges(mir::Function& function, Side side, std::vector<EdgeCode>& edges);

}  // namespace comber::regalloc

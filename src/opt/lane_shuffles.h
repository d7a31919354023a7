#pragma once

#include <array>
#include <optional>
#include <unordered_map>

#include "ir/builder.h"
#include "ir/match.h"
#include "isa/target.h"

namespace comber::opt {

/// Turns a `ds_bpermute` whose address depends only on the lane's number, as that of `__shfl_xor` does, into a move
/// that needs no address, and mostly no trip through LDS: DPP, `v_permlane16`, or `ds_swizzle`.
///
/// Ensures   a lane that is off still reads as zero.
/// Method    Evaluates the address for every lane, and tries each kind of move on the result.
/// Cost      Each value under such an address is evaluated once.
class LaneShuffles : ir::Matcher {
 public:
  LaneShuffles(const ir::Function& function, const isa::Target& target) : Matcher(function), target_(target) {}

  /// Gives no_value if the permutation must stay.
  ir::Value rewrite(ir::Builder& b, ir::Value permutation);

 private:
  using PerLane = std::array<uint32_t, 64>;

  /// Null unless the value is a function of the lane's number.
  const PerLane* in_each_lane(ir::Value value, unsigned depth);
  std::optional<PerLane> evaluate(ir::Value value, unsigned depth);

  const isa::Target& target_;
  std::unordered_map<ir::Value, std::optional<PerLane>> evaluated_;
};

}  // namespace comber::opt

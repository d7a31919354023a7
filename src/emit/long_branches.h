#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace comber::emit {

/// A block's number, or a higher one for a place that emission adds.
using Label = uint32_t;

struct Branch {
  uint32_t position;  ///< In dwords, as all positions here.
  Label target;
};

/// A row of `s_branch` instructions in the middle of the code, which the code before it jumps over.
struct Island {
  struct Hop {
    Label label;
    Label target;
  };
  uint32_t position = 0;  ///< In the code without islands.
  Label after = 0;
  std::vector<Hop> hops;
};

struct BranchPlan {
  std::vector<Island> islands;  ///< By position.
  std::vector<Label> targets;   ///< Where each branch goes now.
  uint32_t label_count = 0;
};

/// A branch covers this many dwords in either direction.
inline constexpr uint32_t branch_reach = 32767;

/// Sends each branch that goes further than `reach` from island to island. Unlike a jump through the program counter
/// this needs no register and keeps scc, so it is safe after allocation. What `reach` leaves of a branch's true range
/// is the room for the islands themselves. `sites` are the positions where one may stand, in order.
BranchPlan route_long_branches(std::span<const Branch> branches, std::span<const uint32_t> label_positions,
                               std::span<const uint32_t> sites, uint32_t reach);

}  // namespace comber::emit

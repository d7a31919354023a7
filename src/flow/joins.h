#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "ir/function.h"

namespace comber::flow {

/// Finds where lanes that have parted can meet again by different edges. Needs the layout of `shape`.
///
/// Each way out of a branch carries a label forwards, and a block that two labels reach is a join. Labels leap over
/// all that a block dominates, to its dominance frontier, and the search ends when one block holds them all.
class JoinFinder {
 public:
  explicit JoinFinder(const ir::Function& function);

  /// Adds to `joins` those of lanes that part inside `level` (a header or `no_block`), one group to each of `targets`.
  /// Returns whether some lanes may leave that loop while others stay.
  bool find(ir::BlockId level, std::span<const ir::BlockId> targets, std::vector<ir::BlockId>& joins);

  /// The target of each edge that leaves a loop.
  [[nodiscard]] std::vector<ir::BlockId> exits_of(ir::BlockId header) const;

 private:
  static constexpr uint32_t none = ~uint32_t{0};

  struct Node {
    uint32_t frontier = none;  ///< A list in `links_`: blocks of the same level that its subtree leads to.
    uint32_t exits = none;     ///< On a header, a list in `links_`.
    uint32_t label = none;     ///< While it is in the queue.
    bool leaves_level = false;
  };
  struct Link {
    ir::BlockId block;
    uint32_t next;
  };

  void add_edge(ir::BlockId from, ir::BlockId to);
  void prepend(uint32_t& list, ir::BlockId block);
  void reach(ir::BlockId block, uint32_t label, std::vector<ir::BlockId>& joins);

  const ir::Function& function_;
  WorkVector<ir::BlockId> parent_;  ///< The dominator, as a node of the block's own level.
  WorkVector<Node> nodes_;
  WorkVector<Link> links_;
  WorkVector<ir::BlockId> queue_;
  uint32_t labels_ = 0;
};

}  // namespace comber::flow

#pragma once

#include <cstdint>
#include <vector>

#include "support/worker_memory.h"

namespace comber {

/// Numbers a tree in pre-order, so that a subtree is a run of numbers. Node 0 is the root, and each other node comes
/// after its parent, as a block does after its dominator.
class Preorder {
 public:
  Preorder() = default;
  template <typename ParentOf>
  Preorder(size_t count, ParentOf parent_of) : subtrees_(count) {
    // A node first learns its place among its parent's descendants.
    for (auto node = static_cast<uint32_t>(count); node-- > 1;) {
      Subtree& parent = subtrees_[parent_of(node)];
      subtrees_[node].first = parent.size;
      parent.size += subtrees_[node].size;
    }
    for (uint32_t node = 1; node < count; ++node) subtrees_[node].first += subtrees_[parent_of(node)].first;
  }

  [[nodiscard]] uint32_t number(uint32_t node) const { return subtrees_[node].first; }
  /// The last number in its subtree.
  [[nodiscard]] uint32_t last_number(uint32_t node) const { return number(node) + subtrees_[node].size - 1; }
  /// A node is its own ancestor.
  [[nodiscard]] bool is_ancestor(uint32_t above, uint32_t below) const {
    return number(below) - number(above) < subtrees_[above].size;
  }

 private:
  struct Subtree {
    uint32_t first = 0;
    uint32_t size = 1;
  };
  WorkVector<Subtree> subtrees_;
};

}  // namespace comber

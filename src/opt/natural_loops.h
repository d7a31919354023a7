#pragma once

#include <vector>

#include "ir/cfg.h"
#include "opt/rewriter.h"

namespace comber::opt {

/// The loops of a function that `shape` has not seen yet. A loop is named by its header.
///
/// Requires  blocks in reverse post-order, with their dominators.
/// Cost      Nearly linear.
class NaturalLoops {
 public:
  explicit NaturalLoops(const ir::Function& function);

  /// If not, the other answers mean nothing.
  [[nodiscard]] bool is_reducible() const { return is_reducible_; }
  [[nodiscard]] bool is_header(BlockId block) const { return is_header_[block]; }
  /// The innermost loop around a block, not counting one that it heads; zero if there is none.
  [[nodiscard]] BlockId parent(BlockId block) const { return parents_[block]; }
  [[nodiscard]] BlockId innermost(BlockId block) const { return is_header_[block] ? block : parents_[block]; }
  [[nodiscard]] bool contains(BlockId header, BlockId block) const { return nesting_.is_ancestor(header, block); }

  const ir::DominatorTree dominators;

 private:
  std::vector<BlockId> parents_;
  std::vector<bool> is_header_;
  Preorder nesting_;
  bool is_reducible_ = true;
};

}  // namespace comber::opt

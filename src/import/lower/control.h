#pragma once

#include <vector>

#include "import/lower/context.h"

namespace comber::import {

/// Which blocks get their instructions. The others keep only their edges, and their values are undefined.
enum class Coverage : uint8_t { all_blocks, reached_blocks, no_blocks };

/// The IR blocks of the source's blocks, the branches between them, and which of them constant conditions cut off.
class ControlFlow {
 public:
  /// Makes each reachable block's first IR block, whose number is its position in `order`.
  ControlFlow(Context& cx, Coverage coverage);

  /// Moves the builder to a block, and tells whether that is reached. Blocks come in `order`, each entered, then left.
  bool enter(uint32_t block);
  /// `br` or `switch`.
  void lower_branch(const Node& inst);
  void leave(uint32_t block);
  /// Puts the IR's blocks in order. The phis must be complete, since this numbers the blocks anew.
  void finish();

  [[nodiscard]] ir::BlockId first_block(uint32_t block) const { return first_block_[block]; }
  /// The source block that an IR block was made for.
  [[nodiscard]] uint32_t origin(ir::BlockId block) const { return origin_[block]; }
  /// Whether a block that was left empty turned out to be reached.
  [[nodiscard]] bool skipped_wrongly() const { return skipped_wrongly_; }

 private:
  enum class Reach : uint8_t { unknown, reached, skipped };

  void lower_switch(const Node& inst);
  void reach_successors(const Node& terminator);

  Context& cx_;
  std::vector<ir::BlockId> first_block_;
  std::vector<uint32_t> origin_;
  std::vector<Reach> reach_;  ///< By source block.
  bool may_have_dead_blocks_ = false;
  bool skipped_wrongly_ = false;
};

}  // namespace comber::import

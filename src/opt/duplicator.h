#pragma once

#include <span>
#include <vector>

#include "opt/cloner.h"

namespace comber::opt {

/// Gives some of the edges into a region their own copy of it. That peels an iteration if the region is a loop,
/// rotates a loop if it is the header, and threads a jump if the copy's branch folds. It never changes what a lane
/// does.
///
/// Method    First every value that is used outside its region gets phis where the region is left, so that a copy only
///           has to add arguments to those.
class Duplicator {
 public:
  /// `regions` names for each block the first block of its region, or no_block. A region is a whole loop or a block
  /// that does not return. The function needs its dominators, a reducible graph in reverse post-order, and no
  /// whole-wave code.
  Duplicator(ir::Function& function, const ir::PassContext& context, std::vector<BlockId> regions);

  /// Leads the edges from these predecessors of `first` to a new copy of its region.
  void copy_for(BlockId first, std::span<const BlockId> entries);
  /// The predecessors of `first` that lie outside its region.
  [[nodiscard]] std::vector<BlockId> entries_of(BlockId first) const;

  /// Drops what is no longer reached, and orders the blocks.
  void finish();

 private:
  ir::Function& f_;
  std::vector<BlockId> regions_;
  std::vector<std::vector<BlockId>> members_;  ///< By first block.
  ir::Builder b_;
  Cloner cloner_;
};

/// Whether the instruction is assembly that may define a label or a macro, and so must appear only once.
bool may_define_name(const ir::Function& function, Value value);

/// Whether a region may hold the instruction. A callee may forbid a copy, and a result may be too wide for phis.
bool may_duplicate(const ir::Function& function, Value value);

/// The size of a copy, for the limits on growth. Instructions that cost no code count a little, as they take memory.
uint32_t copy_size(const ir::Function& function, BlockId block);

}  // namespace comber::opt

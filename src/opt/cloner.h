#pragma once

#include <span>
#include <unordered_map>
#include <vector>

#include "opt/rewriter.h"

namespace comber::opt {

/// Copies blocks through a builder, from another function or within one. It folds as it goes, and leaves out what a
/// constant branch cuts off. A copy keeps only the facts that hold wherever it stands.
class Cloner {
 public:
  /// A `ret` is not copied: its block stays open.
  struct Return {
    BlockId block;
    std::vector<Value> results;
  };

  /// From another function, slot number n becomes `slots[n]`.
  Cloner(const ir::Function& from, ir::Builder& to, std::span<const uint32_t> slots = {});

  /// Says what stands for a parameter, or for a phi of the first block.
  void set(Value original, Value copy) { copies_[original] = copy; }

  /// What now stands for a value. Within one function, that is the value itself until it is copied.
  Value copy_of(Value original);

  /// Copies all but a block's phis and terminator to the builder's block.
  void copy_body(BlockId block);
  /// Copies `blocks`, which ascend, are reducible, and are entered only at the first. That one goes to the builder's
  /// block. An edge to it, or to any block outside the list, leads to the original: call `complete_phis` for those.
  void copy(std::span<const BlockId> blocks);

  /// Gives the phis of one original block, or of all, their arguments for the edges that copies have added.
  void complete_phis(BlockId block);
  void complete_phis();

  std::vector<Return> returns;

 private:
  struct BlockCopy {
    bool is_wanted = false;
    BlockId block = no_block;
    std::vector<uint32_t> positions;  ///< For each of its predecessors, the original's.
  };

  void open(BlockId original);
  void gather_incoming(Value phi, BlockId original);
  Value copy_instruction(Value original);
  Value copy_access(Value original);
  void copy_terminator(BlockId original);
  BlockId follow_edge(BlockId from, BlockId to);

  const ir::Function& from_;
  ir::Builder& b_;
  ir::Function& to_;
  std::span<const uint32_t> slots_;
  std::vector<Value> copies_;
  std::vector<BlockCopy> blocks_;
  std::vector<std::pair<Value, BlockId>> loop_phis_;            ///< Originals whose copies still lack arguments.
  std::unordered_map<BlockId, std::vector<Value>> added_args_;  ///< By edge, then by phi.
  std::vector<Value> args_;
};

/// Forgets what an access knows only of its own block, function or iteration.
void forget_local_facts(ir::Memory& memory);

}  // namespace comber::opt

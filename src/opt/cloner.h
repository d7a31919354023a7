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

  /// The alias scopes that a copy keeps, and how far their bits move up.
  struct Scopes {
    uint64_t kept = 0;
    unsigned shift = 0;
  };

  /// From another function, slot number n becomes `slots[n]`.
  Cloner(const ir::Function& from, ir::Builder& to, Scopes scopes, std::span<const uint32_t> slots = {});

  /// Says what stands for a parameter, or for a phi of the first block.
  void set(Value original, Value copy) { copies_[original] = copy; }

  /// What now stands for a value. Within one function, that is the value itself until it is copied.
  Value copy_of(Value original);

  /// Copies `blocks`, which ascend, are reducible, and are entered only at the first. That one goes to the builder's
  /// block. An edge to it, or to any block outside the list, leads to the original: call `complete_phis` for those.
  void copy(std::span<const BlockId> blocks);
  /// The same for one iteration of a loop that only its last block leaves. The builder stays in that block's copy,
  /// which has no terminator.
  void copy_iteration(std::span<const BlockId> blocks);
  /// The same in steps. Each ends before one of the sorted calls in `stops`, which it returns for the caller to `set`;
  /// the last returns no_value.
  void start(std::span<const BlockId> blocks);
  Value copy_until(std::span<const Value> stops);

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
  Scopes scopes_;
  std::span<const uint32_t> slots_;
  std::vector<Value> copies_;
  std::vector<BlockCopy> blocks_;
  std::vector<std::pair<Value, BlockId>> loop_phis_;            ///< Originals whose copies still lack arguments.
  std::unordered_map<BlockId, std::vector<Value>> added_args_;  ///< By edge, then by phi.
  std::vector<Value> args_;
  // How far the copy has come.
  std::vector<BlockId> wanted_;
  size_t next_block_ = 0;
  size_t next_instruction_ = 0;
  bool is_open_ = false;
  bool ends_open_ = false;
};

/// Forgets what an access knows only of its own block, function or iteration.
void forget_local_facts(ir::Memory& memory, Cloner::Scopes scopes = {});

}  // namespace comber::opt

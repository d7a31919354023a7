#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "ir/builder.h"
#include "ir/function.h"
#include "ir/pass.h"

namespace comber::opt {

using ir::BlockId;
using ir::Flag;
using ir::no_block;
using ir::no_value;
using ir::Op;
using ir::OpKind;
using ir::Trait;
using ir::Type;
using ir::Value;

/// What each value has been replaced by.
class Replacements {
 public:
  explicit Replacements(const ir::Function& function) : by_(function.insts.size(), no_value) {}

  void set(Value old, Value now) {
    if (old >= by_.size()) by_.resize(old + old / 2 + 1, no_value);
    by_[old] = now;
    any_ = true;
  }
  /// Follows a chain of replacements to its end.
  Value operator()(Value value) {
    if (value >= by_.size() || by_[value] == no_value) return value;
    return follow(value);
  }
  void apply(ir::Function& function, Value user) {
    if (!any_) return;
    for (Value& arg : function.args(user)) {
      const Value old = std::exchange(arg, (*this)(arg));
      if (old != arg && keeps_known_bits_) state_known_bits(function, user, old, arg);
    }
  }
  /// For passes that do not derive users' known bits anew. Where those held only because a replaced value was poison,
  /// they are marked as stated.
  void keep_known_bits() { keeps_known_bits_ = true; }
  void apply_to_phis(ir::Function& function);
  void apply_everywhere(ir::Function& function);

 private:
  Value follow(Value value);
  static void state_known_bits(ir::Function& function, Value user, Value old, Value now);

  WorkVector<Value> by_;
  bool any_ = false;
  bool keeps_known_bits_ = false;
};

/// Streams every block through a visitor that may replace each instruction.
class Rewriter {
 public:
  Rewriter(ir::Function& function, const ir::PassContext& context)
      : builder(function, context.program.functions[function.index]), replaced(function), function_(function) {}

  /// Calls `visit(value)` for each instruction, with its arguments already replaced and the builder at its place.
  /// `visit` returns `keep(value)`, `builder.refold(value)`, the value that stands for it from now on, or no_value to
  /// drop it. It may add blocks and leave the builder in one of them; the rest of the block then goes there.
  template <typename Visit>
  void run(Visit visit) {
    const auto count = static_cast<BlockId>(function_.blocks.size());
    for (BlockId block = 0; block < count; ++block) stream(block, visit);
    replaced.apply_to_phis(function_);
  }

  template <typename Visit>
  void stream(BlockId block, Visit visit) {
    open(block);
    for (const Value value : old_list_) {
      if (value == old_list_.back()) restore_edges(block);
      replaced.apply(function_, value);
      builder.set_location(function_[value].location);
      const Value result = visit(value);
      if (result != value && result != no_value) replaced.set(value, result);
    }
  }

  /// Leaves an instruction as it is, without offering it for reuse.
  Value keep(Value value) {
    // The visitor may have split the entry block, which keeps what arrives from outside.
    if (is_arrival(function_[value].op) && builder.block() != 0) {
      builder.keep(value);
    } else {
      function_[value].block = builder.block();
      function_.blocks[builder.block()].insts.push_back(value);
    }
    return value;
  }

  /// Lets the builder reuse values across blocks. Needs Block::dominator, and respects divergent loops' exits.
  void reuse_across_blocks();

  ir::Builder builder;
  Replacements replaced;

 private:
  void open(BlockId block);
  void restore_edges(BlockId block);

  ir::Function& function_;
  WorkVector<Value> old_list_;
  Edges old_succs_;
};

/// How many arguments of live instructions name each value.
std::vector<uint32_t> count_uses(const ir::Function& function);

/// Deletes what no side effect depends on, cycles of phis included.
void remove_dead_code(ir::Function& function);

/// Whether some instruction in a block satisfies `wanted`.
template <typename Predicate>
bool any_instruction(const ir::Function& function, Predicate wanted) {
  for (const ir::Block& block : function.blocks) {
    for (const Value value : block.insts) {
      if (wanted(value)) return true;
    }
  }
  return false;
}

}  // namespace comber::opt

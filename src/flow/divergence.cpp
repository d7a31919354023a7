#include "flow/divergence.h"

#include <algorithm>
#include <optional>
#include <string_view>
#include <vector>

#include "flow/joins.h"
#include "flow/layout.h"
#include "ir/cfg.h"
#include "ir/inline_assembly.h"
#include "ir/properties.h"
#include "support/short_lists.h"

namespace comber::flow {
namespace {

using ir::BlockId;
using ir::Flag;
using ir::no_block;
using ir::Op;
using ir::Uniformity;
using ir::Value;

bool has_scalar_outputs(const ir::InlineAssembly& assembly) {
  const std::vector<bool> scalar = ir::scalar_outputs(assembly);
  return std::find(scalar.begin(), scalar.end(), false) == scalar.end();
}

Uniformity classify(const ir::Function& function, Value value) {
  const ir::Inst& inst = function[value];
  if (inst.type == ir::Type::none) {
    return inst.op == Op::branch ? Uniformity::follows_arguments : Uniformity::always_uniform;
  }
  if (inst.op == Op::inline_asm && has_scalar_outputs(function.assembly[inst.aux])) return Uniformity::always_uniform;
  return ir::uniformity(function, value);
}

bool has_divergent_argument(const ir::Function& function, Value value) {
  Flag flags = Flag::none;
  visit_at_least_once(function.args(value), [&](Value arg) { flags |= function[arg].flags; });
  return has_any(flags, Flag::divergent);
}

/// Settles what one sweep in order cannot: back edges, joins and loop exits.
class Spreader {
 public:
  explicit Spreader(ir::Function& function)
      : function_(function), users_(function.insts.size(), none), escapes_(function.blocks.size(), none) {}

  /// `undecided` holds the values that follow their arguments and are uniform so far.
  void run(std::span<const Value> undecided) {
    for (BlockId block = 0; block < function_.blocks.size(); ++block) {
      if (function_[function_.terminator(block)].divergent()) work_.push_back(function_.terminator(block));
    }
    for (const Value value : undecided) {
      for (const Value arg : function_.args(value)) note_use(arg, value);
    }
    while (!work_.empty()) {
      const Value value = work_.back();
      work_.pop_back();
      mark_all(users_[value]);
      if (function_[value].op == Op::branch) part_at(function_[value].block);
    }
  }

 private:
  static constexpr uint32_t none = ~uint32_t{0};
  struct Link {
    Value user;
    uint32_t next;
  };

  void prepend(uint32_t& list, Value user) {
    links_.push_back({user, list});
    list = static_cast<uint32_t>(links_.size() - 1);
  }

  void note_use(Value arg, Value user) {
    if (function_[arg].block == no_block) return;
    if (function_[arg].divergent()) return mark(user);
    prepend(users_[arg], user);
    const BlockId use_block = function_[user].block;
    for (BlockId loop = function_.blocks[function_[arg].block].loop_header;
         loop != no_block && !in_loop(function_, loop, use_block); loop = function_.blocks[loop].outer_loop) {
      prepend(escapes_[loop], user);
    }
  }

  void mark(Value value) {
    if (function_[value].divergent()) return;
    function_[value].flags |= Flag::divergent;
    work_.push_back(value);
  }

  void mark_all(uint32_t list) {
    for (; list != none; list = links_[list].next) mark(links_[list].user);
  }

  void mark_phis(BlockId join) {
    if (joined_[join]) return;
    joined_[join] = true;
    for (const Value phi : ir::phis(function_, join)) {
      const std::span<const Value> args = function_.args(phi);
      if (std::any_of(args.begin(), args.end(), [&](Value arg) { return arg != args[0]; })) mark(phi);
    }
  }

  void part_at(BlockId block) {
    JoinFinder& finder = finder_ ? *finder_ : finder_.emplace(function_);
    joined_.resize(function_.blocks.size());
    joins_.clear();
    BlockId loop = function_.blocks[block].loop_header;
    bool leaves = finder.find(loop, function_.blocks[block].succs, joins_);
    while (leaves && !function_.blocks[loop].divergent_loop) {
      function_.blocks[loop].divergent_loop = true;
      mark_all(escapes_[loop]);
      const std::vector<BlockId> exits = finder.exits_of(loop);
      loop = function_.blocks[loop].outer_loop;
      leaves = finder.find(loop, exits, joins_);
    }
    for (const BlockId join : joins_) mark_phis(join);
  }

  ir::Function& function_;
  WorkVector<uint32_t> users_;    ///< Per value, a list in `links_`.
  WorkVector<uint32_t> escapes_;  ///< Per header, the users outside the loop of values made in it.
  WorkVector<Link> links_;
  WorkVector<Value> work_;
  std::optional<JoinFinder> finder_;
  WorkVector<bool> joined_;
  std::vector<BlockId> joins_;
};

}  // namespace

void find_divergence(ir::Function& function) {
  for (ir::Inst& inst : function.insts) inst.flags &= ~Flag::divergent;
  const bool has_branches = function.blocks.size() > 1;
  WorkVector<Value> undecided;
  std::optional<bool> allocates;
  for (ir::Block& block : function.blocks) {
    block.divergent_loop = false;
    for (const Value value : block.insts) {
      const Uniformity uniformity = classify(function, value);
      if (uniformity == Uniformity::always_uniform) continue;
      if (function[value].op == Op::stack_save) {
        // Lanes' stacks part only by allocating.
        if (!allocates) allocates = std::ranges::count(function.insts, Op::stack_allocate, &ir::Inst::op) != 0;
        if (!*allocates) continue;
      }
      if (uniformity == Uniformity::divergent || has_divergent_argument(function, value)) {
        function[value].flags |= Flag::divergent;
      } else if (has_branches) {
        undecided.push_back(value);
      }
    }
  }
  if (has_branches) Spreader(function).run(undecided);
}

}  // namespace comber::flow

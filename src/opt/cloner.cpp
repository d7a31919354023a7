#include "opt/cloner.h"

#include <algorithm>

#include "ir/cfg.h"
#include "ir/objects.h"

namespace comber::opt {
namespace {

/// Each function numbers its own objects, and a `noalias` parameter holds only for one call.
void forget_object(MemoryAccess& access) {
  if (access.object < ir::object::first_numbered) return;
  access.object = ir::object::unknown;
  access.flags &= ~AccessFlag::known_range;
  access.begin = access.end = 0;
}

}  // namespace

void forget_local_facts(ir::Memory& memory, Cloner::Scopes scopes) {
  for (MemoryAccess* access : {&memory.access, &memory.lds}) {
    access->base = 0;
    access->displacement = 0;
    access->alias_scopes = (access->alias_scopes & scopes.kept) << scopes.shift;
    access->noalias_scopes = (access->noalias_scopes & scopes.kept) << scopes.shift;
  }
}

Cloner::Cloner(const ir::Function& from, ir::Builder& to, Scopes scopes, std::span<const uint32_t> slots)
    : from_(from),
      b_(to),
      to_(to.function()),
      scopes_(scopes),
      slots_(slots),
      copies_(from.insts.size(), no_value),
      blocks_(from.blocks.size()) {}

Value Cloner::copy_of(Value original) {
  if (original < copies_.size() && copies_[original] != no_value) return copies_[original];
  if (&from_ == &to_) return original;
  const ir::Inst& inst = from_[original];
  return copies_[original] = inst.op == Op::constant ? b_.constant(inst.type, inst.bits()) : b_.undef(inst.type);
}

void Cloner::copy(std::span<const BlockId> blocks) {
  start(blocks);
  copy_until({});
}

void Cloner::copy_iteration(std::span<const BlockId> blocks) {
  start(blocks);
  ends_open_ = true;
  copy_until({});
}

void Cloner::start(std::span<const BlockId> blocks) {
  wanted_.assign(blocks.begin(), blocks.end());
  for (const BlockId block : blocks.subspan(1)) blocks_[block].is_wanted = true;
  next_block_ = 0;
  next_instruction_ = ir::phis(from_, blocks.front()).size();
  is_open_ = true;
  ends_open_ = false;
}

Value Cloner::copy_until(std::span<const Value> stops) {
  for (; next_block_ < wanted_.size(); ++next_block_) {
    const BlockId block = wanted_[next_block_];
    if (!is_open_) {
      if (blocks_[block].block == no_block) continue;
      open(block);
      next_instruction_ = ir::phis(from_, block).size();
      is_open_ = true;
    }
    while (next_instruction_ + 1 < from_.blocks[block].insts.size()) {
      const Value value = from_.blocks[block].insts[next_instruction_++];
      if (from_[value].op == Op::call && std::ranges::binary_search(stops, value)) return value;
      if (from_[value].op != Op::parameter) set(value, copy_instruction(value));
    }
    if (!ends_open_ || block != wanted_.back()) copy_terminator(block);
    is_open_ = false;
  }
  for (const auto& [phi, header] : loop_phis_) {
    gather_incoming(phi, header);
    b_.set_phi_args(copies_[phi], args_);
  }
  loop_phis_.clear();
  for (const BlockId block : wanted_) blocks_[block] = {};
  return no_value;
}

void Cloner::gather_incoming(Value phi, BlockId original) {
  args_.clear();
  for (const uint32_t position : blocks_[original].positions) args_.push_back(copy_of(from_.arg(phi, position)));
}

void Cloner::open(BlockId original) {
  b_.set_block(blocks_[original].block);
  const bool is_header = ir::is_loop_header(from_, original);
  for (const Value phi : ir::phis(from_, original)) {
    b_.set_location(from_[phi].location);
    if (is_header) {
      set(phi, b_.phi(from_[phi].type));
      loop_phis_.emplace_back(phi, original);
      continue;
    }
    gather_incoming(phi, original);
    const bool varies = std::ranges::adjacent_find(args_, std::not_equal_to()) != args_.end();
    set(phi, varies ? b_.phi(from_[phi].type) : args_[0]);
    if (varies) b_.set_phi_args(copies_[phi], args_);
  }
}

Value Cloner::copy_instruction(Value original) {
  ir::Inst inst = from_[original];
  b_.set_location(inst.location);
  args_.clear();
  for (uint32_t i = 0; i < inst.arg_count; ++i) args_.push_back(copy_of(from_.arg(original, i)));
  if (is_memory(inst.op)) return copy_access(original);
  if (&from_ != &to_ && (inst.op == Op::frame_address || is_lifetime_marker(inst.op))) inst.aux = slots_[inst.aux];
  if (&from_ != &to_ && inst.op == Op::inline_asm) {
    to_.assembly.push_back(from_.assembly[inst.aux]);
    inst.aux = static_cast<uint32_t>(to_.assembly.size() - 1);
  }
  return b_.op(inst.op, inst.type, args_, inst.aux, inst.flags & ~(Flag::divergent | Flag::assumed));
}

Value Cloner::copy_access(Value original) {
  const ir::Inst inst = from_[original];
  ir::Memory memory = from_.memory[inst.aux];
  forget_local_facts(memory, scopes_);
  if (&from_ != &to_) {
    forget_object(memory.access);
    forget_object(memory.lds);
  }
  const Value access = b_.memory(inst.op, inst.type, args_, memory);
  to_[access].flags |= inst.flags & ~Flag::divergent;
  // Value numbering never merges accesses, so the copy can keep the original's known bits.
  to_.known[access] = from_.known[original];
  return access;
}

void Cloner::copy_terminator(BlockId original) {
  const Value last = from_.terminator(original);
  const Op op = from_[last].op;
  b_.set_location(from_[last].location);
  if (op == Op::unreachable) return void(b_.unreachable());
  if (op == Op::ret) {
    Return& exit = returns.emplace_back(Return{b_.block(), {}});
    for (uint32_t i = 0; i < from_[last].arg_count; ++i) exit.results.push_back(copy_of(from_.arg(last, i)));
    return;
  }
  const BlockId if_true = from_.blocks[original].succs.front();
  const BlockId if_false = from_.blocks[original].succs.back();
  const Value condition = op == Op::branch ? copy_of(from_.arg(last, 0)) : b_.b1(true);
  if (const std::optional<uint64_t> taken = b_.constant_bits(condition)) {
    b_.jump(follow_edge(original, *taken != 0 ? if_true : if_false));
  } else {
    const BlockId first = follow_edge(original, if_true);
    b_.branch(condition, first, follow_edge(original, if_false));
  }
}

/// Gives the block that the edge's copy leads to.
BlockId Cloner::follow_edge(BlockId from, BlockId to) {
  const uint32_t position = ir::pred_index(from_, to, from);
  if (to >= blocks_.size() || !blocks_[to].is_wanted) {
    for (const Value phi : ir::phis(from_, to)) added_args_[to].push_back(copy_of(from_.arg(phi, position)));
    return to;
  }
  BlockCopy& copy = blocks_[to];
  if (copy.block == no_block) {
    copy.block = b_.new_block();
    to_.blocks[copy.block].unrolling = from_.blocks[to].unrolling;
  }
  copy.positions.push_back(position);
  return copy.block;
}

void Cloner::complete_phis(BlockId block) {
  const auto added = added_args_.extract(block);
  if (added.empty()) return;
  const std::span<const Value> phis = ir::phis(to_, block);
  for (size_t i = 0; i < phis.size(); ++i) {
    args_.assign(to_.args(phis[i]).begin(), to_.args(phis[i]).end());
    for (size_t at = i; at < added.mapped().size(); at += phis.size()) args_.push_back(added.mapped()[at]);
    b_.set_phi_args(phis[i], args_);
  }
}

void Cloner::complete_phis() {
  while (!added_args_.empty()) complete_phis(added_args_.begin()->first);
}

}  // namespace comber::opt

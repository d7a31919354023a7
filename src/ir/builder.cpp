#include "ir/builder.h"

#include <algorithm>

#include "ir/evaluate.h"
#include "ir/fold.h"
#include "ir/known_bits.h"
#include "ir/properties.h"
#include "support/error.h"
#include "support/short_lists.h"

namespace comber::ir {
namespace {

/// Instructions with these flags are neither folded nor reused.
constexpr Flag pinned = Flag::reads_mode | Flag::may_raise;
/// Rules build their results with the builder, so this bounds both the stack and the work for one instruction.
constexpr unsigned max_fold_depth = 12;
constexpr size_t max_arguments_on_stack = 32;

/// Floats are left out, since the order of their operands chooses between two NaNs.
bool has_unordered_args(const Inst& inst) { return is_commutative(inst.op) && kind(inst.op) == OpKind::integer; }

uint32_t hash_of(const Inst& inst, std::span<const Value> args) {
  constexpr uint64_t multiplier = 0x9e3779b97f4a7c15;
  uint64_t hash = inst.op == Op::constant ? inst.bits() ^ inst.bits() >> 29 : inst.aux;
  hash =
      (hash << 16 ^ hash >> 48 ^ static_cast<uint64_t>(inst.op) << 8 ^ static_cast<uint64_t>(inst.type)) * multiplier;
  if (args.size() == 2) {
    // Either order gives the same hash.
    const auto [least, most] = std::minmax(args[0], args[1]);
    hash = (hash ^ hash >> 32 ^ least ^ uint64_t{most} << 24) * multiplier;
  } else {
    for (const Value arg : args) hash = (hash ^ hash >> 32 ^ arg) * multiplier;
  }
  return static_cast<uint32_t>(hash >> 32);
}

Behaviour behaviour_for_reuse(const Inst& inst) {
  if (inst.has(pinned)) return Behaviour::reads;
  if (inst.op == Op::parameter) return Behaviour::pure;
  return inst.op == Op::intrinsic ? info(static_cast<Intrinsic>(inst.aux)).behaviour : info(inst.op).behaviour;
}

/// Whether it turns lanes on or off in the middle of a block.
bool changes_lanes(const Inst& inst) {
  const auto which = static_cast<Intrinsic>(inst.aux);
  return inst.op == Op::intrinsic && (which == Intrinsic::comber_enter_quads || which == Intrinsic::comber_keep_lanes);
}

}  // namespace

Builder::Builder(Function& function, const FunctionInfo& info) : function_(function), mode_(info.mode) {
  const uint32_t most = info.max_group_size;
  group_size_ = info.kernel.required_group_size.value_or(std::array{most, most, most});
  table_.resize(std::bit_ceil(std::max<size_t>(function.insts.size() + function.insts.size() / 2, 128)));
  small_b32_.fill(no_value);
  for (const Inst& inst : function.insts) {
    if (inst.op != Op::constant) continue;
    const auto value = static_cast<Value>(&inst - function.insts.data());
    if (!function.known[value].defined) function.known[value] = known_constant(inst.bits(), bit_width(inst.type));
    if (inst.type == Type::b32 && inst.aux < small_b32_.size()) {
      if (small_b32_[inst.aux] == no_value) small_b32_[inst.aux] = value;
    } else if (Slot& slot = find(inst, {}); slot.value == no_value) {
      fill(slot, value);
    }
  }
}

BlockId Builder::new_block() {
  function_.blocks.emplace_back();
  return static_cast<BlockId>(function_.blocks.size() - 1);
}

Value Builder::constant(Type type, uint64_t bits) {
  bits &= type_mask(type);
  const Inst inst{.op = Op::constant,
                  .type = type,
                  .first_arg = static_cast<uint32_t>(bits >> 32),
                  .aux = static_cast<uint32_t>(bits)};
  const auto create = [&] {
    const Value value = function_.add(inst);
    function_.known[value] = known_constant(bits, bit_width(type));
    return value;
  };
  if (type == Type::b32 && bits < small_b32_.size()) {
    if (small_b32_[bits] == no_value) small_b32_[bits] = create();
    return small_b32_[bits];
  }
  Slot& slot = find(inst, {});
  if (slot.value != no_value) return slot.value;
  COMBER_ASSERT(type != Type::none && type <= Type::b64);
  const Value value = create();
  fill(slot, value);
  return value;
}

Value Builder::real(Type type, double value) { return constant(type, from_real(type, value)); }

Value Builder::undef(Type type) {
  const Inst inst{.op = Op::undef, .type = type};
  Slot& slot = find(inst, {});
  if (slot.value != no_value) return slot.value;
  const Value value = function_.add(inst);
  fill(slot, value);
  return value;
}

Value Builder::op(Op op, Type type, std::span<const Value> args, uint32_t aux, Flag flags) {
  if (op == Op::concat) return concat(args);
  if (args.size() <= 3) {
    Node node{op, type, flags, aux, static_cast<uint32_t>(args.size())};
    std::copy(args.begin(), args.end(), node.args.begin());
    return make(node);
  }
  scratch_args_.assign(args.begin(), args.end());
  return intern(blank(op, type, aux, flags), scratch_args_, no_value);
}

Value Builder::make(Node node) {
  if (node.op == Op::concat) return concat(std::span(node.args.data(), node.arg_count));
  node.flags = (node.flags | ambient_) & ~Flag::assumed;
  if (!is_action(node.op) && kind(node.op) != OpKind::real) node.flags &= ~(Flag::reads_mode | Flag::may_raise);
  put_constant_second(function_, node);
  if (!has_any(node.flags, pinned) && fold_depth_ < max_fold_depth) {
    ++fold_depth_;
    const Value simpler = fold(*this, node);
    --fold_depth_;
    if (simpler != no_value) return simpler;
  }
  const Inst inst{.op = node.op, .type = node.type, .flags = node.flags, .aux = node.aux, .location = location_};
  return intern(inst, std::span(node.args.data(), node.arg_count), no_value);
}

Value Builder::concat(std::span<const Value> parts) {
  COMBER_ASSERT(parts.size() <= max_arguments_on_stack);
  std::array<Value, max_arguments_on_stack> copy;  // NOLINT(cppcoreguidelines-pro-type-member-init): filled below.
  unsigned total = 0;
  for (size_t i = 0; i < parts.size(); ++i) {
    copy[i] = parts[i];
    total += dwords(type(parts[i]));
  }
  parts = std::span(copy.data(), parts.size());
  const Value simpler = fold_concat(*this, dwords_type(total), parts);
  if (simpler != no_value) return simpler;
  return intern({.op = Op::concat, .type = dwords_type(total), .location = location_}, parts, no_value);
}

Value Builder::input(Input input) {
  const bool is_wide = input >= Input::dispatch_ptr && input <= Input::flat_scratch_init;
  return op(Op::input, is_wide ? Type::b64 : Type::b32, {}, static_cast<uint32_t>(input));
}

Value Builder::memory(Op op, Type type, std::span<const Value> args, const Memory& description) {
  scratch_args_.assign(args.begin(), args.end());
  function_.memory.push_back(description);
  const auto index = static_cast<uint32_t>(function_.memory.size() - 1);
  return place({.op = op, .type = type, .aux = index, .location = location_}, scratch_args_, no_value);
}

Value Builder::phi(Type type, Flag flags) {
  const Value value =
      function_.add({.op = Op::phi, .type = type, .flags = flags, .block = block_, .location = location_});
  std::vector<Value>& list = function_.blocks[block_].insts;
  const auto is_phi = [&](Value other) { return function_[other].op == Op::phi; };
  list.insert(std::partition_point(list.begin(), list.end(), is_phi), value);
  return value;
}

void Builder::set_phi_args(Value phi, std::span<const Value> args) {
  Inst& inst = function_[phi];
  if (args.size() > inst.arg_count) {
    inst.first_arg = static_cast<uint32_t>(function_.arg_pool.size());
    function_.arg_pool.resize(function_.arg_pool.size() + args.size());
  }
  inst.arg_count = static_cast<uint32_t>(args.size());
  std::copy(args.begin(), args.end(), function_.args(phi).begin());
}

void Builder::add_edge(BlockId target) {
  function_.blocks[block_].succs.push_back(target);
  function_.blocks[target].preds.push_back(block_);
}

Value Builder::jump(BlockId target) {
  add_edge(target);
  return place({.op = Op::jump, .location = location_}, {}, no_value);
}

Value Builder::branch(Value condition, BlockId if_true, BlockId if_false) {
  if (if_true == if_false) return jump(if_true);
  add_edge(if_true);
  add_edge(if_false);
  return place({.op = Op::branch, .location = location_}, std::array{condition}, no_value);
}

Value Builder::ret(std::span<const Value> results) {
  scratch_args_.assign(results.begin(), results.end());
  return place({.op = Op::ret, .location = location_}, scratch_args_, no_value);
}

Value Builder::unreachable() { return place({.op = Op::unreachable, .location = location_}, {}, no_value); }

void Builder::assume(Value value, KnownBits facts) {
  Inst& inst = function_[value];
  if (is_floating(inst.op) || inst.type > Type::b64) return;
  const KnownBits before = function_.known[value];
  facts.zero &= type_mask(inst.type);
  facts.one &= type_mask(inst.type);
  facts.stated = true;
  const KnownBits& after = function_.known[value] = both(before, facts);
  const bool is_news = after.zero != before.zero || after.one != before.one || after.sign_bits != before.sign_bits ||
                       after.defined != before.defined;
  if (!is_news) function_.known[value].stated = before.stated;
  const bool may_move = inst.block != 0 && behaviour(function_, value) == Behaviour::pure;
  if (is_news && may_move) inst.flags |= Flag::assumed;
}

void Builder::claim(Value value, KnownBits facts) {
  const Inst& inst = function_[value];
  if (is_floating(inst.op) || inst.type > Type::b64) return;
  KnownBits& known = function_.known[value];
  facts.zero &= type_mask(inst.type) & ~known.zero;
  facts.one &= type_mask(inst.type) & ~known.one;
  if (facts.zero == 0 && facts.one == 0 && facts.sign_bits <= known.sign_bits) return;
  known = both(known, facts);
  known.defined = false;
  known.stated = true;
}

Value Builder::refold(Value value) {
  Inst inst = function_[value];
  location_ = inst.location;
  if (inst.op == Op::concat && !inst.has(pinned)) {
    std::array<Value, max_arguments_on_stack> copy;  // NOLINT(cppcoreguidelines-pro-type-member-init): filled below.
    std::copy_n(function_.args(value).begin(), inst.arg_count, copy.begin());
    const Value simpler = fold_concat(*this, inst.type, std::span(copy.data(), inst.arg_count));
    if (simpler != no_value) return simpler;
  } else if (inst.arg_count <= 3 && (!is_action(inst.op) || inst.op == Op::intrinsic)) {
    Node node{inst.op, inst.type, inst.flags & ~Flag::divergent, inst.aux, inst.arg_count};
    std::copy_n(function_.args(value).begin(), inst.arg_count, node.args.begin());
    put_constant_second(function_, node);
    const Value simpler = inst.has(pinned) ? no_value : fold(*this, node);
    if (simpler != no_value) return simpler;
    std::copy_n(node.args.begin(), inst.arg_count, function_.args(value).begin());
    function_[value].aux = node.aux;
    function_[value].flags = node.flags;
  }
  return intern(function_[value], function_.args(value), value);
}

void Builder::keep(Value value) {
  const Inst& inst = function_[value];
  append(value, is_arrival(inst.op) ? 0 : block_);
  if (behaviour_for_reuse(inst) == Behaviour::pure) fill(find(inst, function_.args(value)), value);
}

Builder::Slot& Builder::find(const Inst& inst, std::span<const Value> args) {
  const uint32_t hash = hash_of(inst, args);
  const size_t mask = table_.size() - 1;
  for (size_t index = hash & mask;; index = (index + 1) & mask) {
    Slot& slot = table_[index];
    if (slot.value == no_value) {
      slot.hash = hash;
      return slot;
    }
    if (slot.hash != hash) continue;
    const Inst& other = function_[slot.value];
    if (other.op != inst.op || other.type != inst.type || other.aux != inst.aux) continue;
    const std::span<const Value> other_args = function_.args(slot.value);
    if (inst.op == Op::constant ? other.first_arg == inst.first_arg
                                : std::equal(args.begin(), args.end(), other_args.begin(), other_args.end())) {
      return slot;
    }
    if (args.size() == 2 && has_unordered_args(inst) && args[0] == other_args[1] && args[1] == other_args[0])
      return slot;
  }
}

void Builder::fill(Slot& slot, Value value) {
  table_used_ += slot.value == no_value ? 1 : 0;
  slot.value = value;
  if (size_t{table_used_} * 3 < table_.size() * 2) return;
  WorkVector<Slot> larger(table_.size() * 4);
  const size_t mask = larger.size() - 1;
  for (const Slot& old : table_) {
    if (old.value == no_value) continue;
    size_t index = old.hash & mask;
    while (larger[index].value != no_value) index = (index + 1) & mask;
    larger[index] = old;
  }
  table_ = std::move(larger);
}

bool Builder::is_available(Value value) const {
  const BlockId def_block = function_[value].block;
  if (def_block == block_ || def_block == 0 || def_block == no_block) return true;
  if (def_block >= reach_.size() || block_ >= reach_.size()) return false;
  return reach_[def_block].first <= reach_[block_].first && reach_[block_].first <= reach_[def_block].last;
}

/// When an instruction is reused, drops the flags that its new user does not have, unless known bits already rest on
/// them.
bool Builder::reconcile_flags(Value value, Flag wanted) {
  const Flag had = function_[value].flags;
  if (has_any(had ^ wanted, Flag::needs_denormals)) return false;
  const Flag shared = had & (wanted | Flag::divergent | Flag::assumed);
  if (shared == had) return true;
  const KnownBits before = compute_known_bits(function_, value);
  function_[value].flags = shared;
  if (compute_known_bits(function_, value).zero == before.zero) return true;
  function_[value].flags = had;
  return false;
}

Value Builder::intern(const Inst& inst, std::span<const Value> args, Value existing) {
  const Behaviour kind = behaviour_for_reuse(inst);
  if (kind > Behaviour::convergent) {
    const Value value = place(inst, args, existing);
    if (changes_lanes(inst)) {
      // What depends on the lanes cannot be reused from here on. The slot stays taken, by a value that nothing equals.
      for (Slot& slot : table_) {
        if (slot.value != no_value && behaviour_for_reuse(function_[slot.value]) == Behaviour::convergent)
          slot.value = value;
      }
    }
    return value;
  }
  Slot& slot = find(inst, args);
  const Value twin = slot.value;
  const bool reusable = twin != no_value &&
                        (kind == Behaviour::pure ? is_available(twin) : function_[twin].block == block_) &&
                        reconcile_flags(twin, inst.flags);
  const Value value = reusable ? twin : place(inst, args, existing);
  if (!reusable) fill(slot, value);
  const KnownBits& facts = function_.known[value];
  const bool is_fixed = inst.type != Type::none && (facts.zero ^ facts.one) == type_mask(inst.type);
  return is_fixed ? constant(inst.type, facts.one) : value;
}

Value Builder::place(const Inst& inst, std::span<const Value> args, Value existing) {
  const Value value = existing != no_value ? existing : function_.add(inst, args);
  append(value, is_arrival(inst.op) ? 0 : block_);
  if (existing == no_value || !is_terminator(inst.op)) derive_facts(value);
  return value;
}

void Builder::append(Value value, BlockId block) {
  function_[value].block = block;
  std::vector<Value>& list = function_.blocks[block].insts;
  const bool is_closed = !list.empty() && is_terminator(function_[list.back()].op);
  list.push_back(value);
  if (is_closed) std::swap(list.back(), list[list.size() - 2]);
}

void Builder::derive_facts(Value value) {
  Inst& inst = function_[value];
  const Uniformity rule = is_computation(inst.op) ? Uniformity::follows_arguments : uniformity(function_, value);
  Flag divergence = rule == Uniformity::divergent ? Flag::divergent : Flag::none;
  if (rule == Uniformity::follows_arguments) {
    visit_at_least_once(function_.args(value),
                        [&](Value arg) { divergence |= function_[arg].flags & Flag::divergent; });
  }
  inst.flags |= divergence;
  KnownBits facts = compute_known_bits(function_, value);
  if (inst.op == Op::input && inst.aux < group_size_.size())
    facts = both(facts, known_range(0, group_size_[inst.aux] - 1, 32));
  update_known_bits(function_.known[value], facts);
}

}  // namespace comber::ir

#include "select/value_map.h"

#include <algorithm>

namespace comber::select {

ValueMap::ValueMap(const ir::Function& source, const ir::PassContext& context, mir::Function& result)
    : Legaliser(source, context, result), homes_(source.insts.size()) {
  parts_.reserve(2 * source.insts.size());
}

void ValueMap::begin_block(ir::BlockId block) {
  for (const auto& [value, home] : agpr_homes_) homes_[value] = home;
  agpr_homes_.clear();
  Emitter::begin_block(block);
}

void ValueMap::begin_instruction(Value value) {
  Emitter::begin_instruction(value);
  if (!has_agpr_values) return;
  const Op op = in[value].op;
  if (op == Op::phi || op == Op::concat || op == Op::extract || op == Op::inline_asm) return;
  for (const Value argument : in.args(value)) copy_from_agprs(argument);
}

void ValueMap::end_whole_wave(Operand active) {
  Emitter::end_whole_wave(active);
  for (; !homes_outside_whole_wave_.empty(); homes_outside_whole_wave_.pop_back())
    homes_[homes_outside_whole_wave_.back().first] = homes_outside_whole_wave_.back().second;
}

Operand ValueMap::part(Value value, unsigned index) const {
  const ir::Inst& inst = in[value];
  if (inst.op != Op::constant && inst.op != Op::undef) {
    COMBER_ASSERT(is_defined(value));
    return parts_[homes_[value].first_part + index];
  }
  if (inst.type == Type::b1)
    return Operand::constant(inst.op == Op::constant && inst.aux != 0 ? ~0U : 0, target.mask_dwords());
  return inst.op == Op::undef ? Operand::undef() : number(static_cast<uint32_t>(inst.bits() >> (32 * index)));
}

Operand ValueMap::get(Value value) {
  const unsigned count = ir::dwords(in[value].type);
  const auto or_zero = [](const Operand& operand) {
    return operand.kind == Operand::Kind::undef ? number(0) : operand;
  };
  const Operand low = or_zero(part(value));
  if (count == 1) return low;
  if (const Operand high = or_zero(part(value, 1)); count == 2 && low.is_constant() && high.is_constant()) {
    if (high.id == static_cast<uint32_t>(static_cast<int32_t>(low.id) >> 31)) return Operand::constant(low.id, 2);
    if (low.id == 0) return {high.id, Operand::Kind::high_constant, 2};
  }
  for (unsigned i = 0; i < count; ++i) {
    if (is_vector(part(value, i))) return vgpr(value);
  }
  return sgpr(value);
}

Operand ValueMap::in_bank(Value value, Bank bank) {
  const unsigned count = ir::dwords(in[value].type);
  if (count == 1) return copy_to(part(value), bank);
  Home& home = homes_[value];
  // A run that was made outside a whole-wave section lacks the inactive lanes.
  if (!in_whole_wave() && home.run_block != ir::no_block && out.banks[home.run.id] == bank &&
      facts.dominates(home.run_block, block()))
    return home.run;
  std::array<Operand, 32> parts;
  for (unsigned i = 0; i < count; ++i) parts[i] = part(value, i);
  const std::span<const Operand> all(parts.data(), count);
  const ir::BlockId place = bank == Bank::vgpr && !is_aligned_run(all, bank) ? block_for_pair(value) : block();
  const Operand result = place == block() ? run(all, bank) : reg_sequence_in(place, all, bank);
  const bool reads_lane = bank == Bank::sgpr && in[value].divergent();
  if (is_defined(value) && !in_whole_wave() && !reads_lane && (count > 2 || (bank == Bank::vgpr) != is_scalar(value))) {
    home.run = result;
    home.run_block = place;
  }
  return result;
}

/// The preheader of the current loop, if the optimiser has left a vector pair outside the loop; else the current block.
ir::BlockId ValueMap::block_for_pair(Value value) const {
  const ir::BlockId header = in.blocks[block()].loop_header;
  if (header == ir::no_block || options.level == 0 || in[value].block >= header || is_scalar(value) ||
      in[value].type != Type::b64 || in_whole_wave() || has_agpr_values)
    return block();
  return std::ranges::min(in.blocks[header].preds);
}

void ValueMap::start_parts(Value value) {
  if (in_whole_wave()) homes_outside_whole_wave_.emplace_back(value, homes_[value]);
  homes_[value].first_part = static_cast<uint32_t>(parts_.size());
}

void ValueMap::define(Value value, Operand whole) {
  start_parts(value);
  if (in[value].type == Type::b1 || whole.count == 1) {
    parts_.push_back(whole);
  } else if (whole.is_constant()) {
    parts_.push_back(number(static_cast<uint32_t>(whole.constant_bits())));
    parts_.push_back(number(static_cast<uint32_t>(whole.constant_bits() >> 32)));
  } else {
    for (unsigned i = 0; i < whole.count; ++i) parts_.push_back(dword_of(whole, i));
  }
}

void ValueMap::define_parts(Value value, std::span<const Operand> parts) {
  start_parts(value);
  for (const Operand& operand : parts) parts_.push_back(operand);
}

/// The copy is the value's home until the block ends.
void ValueMap::copy_from_agprs(Value value) {
  if (!is_defined(value)) return;
  const auto in_agpr = [&](const Operand& dword) { return dword.is_value() && out.banks[dword.id] == Bank::agpr; };
  const auto first = parts_.begin() + homes_[value].first_part;
  const auto end = first + ir::dwords(in[value].type);
  if (std::none_of(first, end, in_agpr)) return;
  const std::vector<Operand> parts(first, end);
  const Operand copy = fresh(Bank::vgpr, parts.size());
  emit({.pseudo = mir::Pseudo::reg_sequence}, std::span(&copy, 1), parts);
  for (unsigned i = 0; i < copy.count; ++i) {
    if (!in_agpr(parts[i])) continue;
    origin(dword_of(copy, i)).kind = Origin::Kind::from_agpr;
    origin(dword_of(copy, i)).source = parts[i];
  }
  agpr_homes_.emplace_back(value, std::exchange(homes_[value], {}));
  define(value, copy);
}

Operand ValueMap::agpr_behind(const Operand& dword) const {
  return dword.is_value() && origin(dword).kind == Origin::Kind::from_agpr ? origin(dword).source : dword;
}

}  // namespace comber::select

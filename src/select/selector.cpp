#include "select/selector.h"

#include <algorithm>
#include <bit>

#include "support/bits.h"
#include "support/short_lists.h"

namespace comber::select {

Selector::Selector(const ir::Function& source, const ir::PassContext& context, mir::Function& result)
    : in(source),
      out(result),
      target(context.target),
      options(context.options),
      facts(source, context.target),
      homes_(source.insts.size()),
      copies_(std::clamp<size_t>(std::bit_ceil(source.insts.size()), 64, 2048)),
      hoisted_(2 * source.blocks.size()) {
  const size_t size = source.insts.size();
  parts_.reserve(2 * size);
  origins_.reserve(2 * size);
  out.banks.reserve(2 * size);
  out.operands.reserve(5 * size);
  out.accesses.reserve(source.memory.size());
}

bool Selector::fits_unsigned(Value value, unsigned bits) const {
  const uint64_t upper = low_mask(ir::bit_width(in[value].type)) & ~low_mask(bits);
  const uint64_t zero = is(value, Op::constant) ? ~in[value].bits() : in.known[value].zero;
  return (zero & upper) == upper;
}

bool Selector::fits_signed(Value value, unsigned bits) const {
  const unsigned width = ir::bit_width(in[value].type);
  if (is(value, Op::constant)) return comber::fits_signed(sign_extend(in[value].bits(), width), bits);
  return in.known[value].sign_bits > width - bits || fits_unsigned(value, bits - 1);
}

uint32_t Selector::immediate(Value value) const {
  if (is(value, Op::undef)) return 0;
  if (!is(value, Op::constant)) fail("an intrinsic's immediate argument is not a constant");
  return in[value].aux;
}

Operand Selector::part(Value value, unsigned index) const {
  const ir::Inst& inst = in[value];
  if (inst.op != Op::constant && inst.op != Op::undef) {
    COMBER_ASSERT(is_defined(value));
    return parts_[homes_[value].first_part + index];
  }
  if (inst.type == Type::b1)
    return Operand::constant(inst.op == Op::constant && inst.aux != 0 ? ~0U : 0, target.mask_dwords());
  return inst.op == Op::undef ? Operand::undef() : number(static_cast<uint32_t>(inst.bits() >> (32 * index)));
}

Operand Selector::get(Value value) {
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

Operand Selector::in_bank(Value value, Bank bank) {
  const unsigned count = ir::dwords(in[value].type);
  if (count == 1) return copy_to(part(value), bank);
  Home& home = homes_[value];
  // A run that was made outside a whole-wave section lacks the inactive lanes.
  if (!in_whole_wave_ && home.run_block != ir::no_block && out.banks[home.run.id] == bank &&
      facts.dominates(home.run_block, block_))
    return home.run;
  std::array<Operand, 32> parts;
  for (unsigned i = 0; i < count; ++i) parts[i] = part(value, i);
  const std::span<const Operand> all(parts.data(), count);
  const ir::BlockId place = bank == Bank::vgpr && !is_aligned_run(all, bank) ? block_for_pair(value) : block_;
  const Operand result = place == block_ ? run(all, bank) : gather_in(place, all, bank);
  const bool reads_lane = bank == Bank::sgpr && in[value].divergent();
  if (is_defined(value) && !in_whole_wave_ && !reads_lane && (count > 2 || (bank == Bank::vgpr) != is_scalar(value))) {
    home.run = result;
    home.run_block = place;
  }
  return result;
}

void Selector::start_parts(Value value) {
  if (in_whole_wave_) homes_outside_whole_wave_.emplace_back(value, homes_[value]);
  homes_[value].first_part = static_cast<uint32_t>(parts_.size());
}

void Selector::define(Value value, Operand whole) {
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

void Selector::define_parts(Value value, std::span<const Operand> parts) {
  start_parts(value);
  for (const Operand& operand : parts) parts_.push_back(operand);
}

void Selector::begin_block(ir::BlockId block) {
  for (const auto& [value, home] : agpr_homes_) homes_[value] = home;
  agpr_homes_.clear();
  block_ = block;
  scc_holds = ir::no_value;
  location_ = 0;
}

void Selector::begin_instruction(Value value) {
  location_ = in[value].location;
  flags_ = in[value].has(ir::Flag::may_raise) ? mir::InstFlag::may_raise : mir::InstFlag::none;
  ++time_;
  if (!has_agpr_values) return;
  const Op op = in[value].op;
  if (op == Op::phi || op == Op::concat || op == Op::extract || op == Op::inline_asm) return;
  for (const Value argument : in.args(value)) copy_from_agprs(argument);
}

Operand Selector::fresh(Bank bank, unsigned count) {
  for (unsigned i = 0; i < count; ++i) append(origins_, {.position = static_cast<uint8_t>(i), .block = block_});
  return out.new_value(bank, count);
}

mir::Inst& Selector::emit(mir::Inst inst, std::span<const Operand> results, std::span<const Operand> sources) {
  inst.location = location_;
  if (inst.pseudo == mir::Pseudo::none) {
    const isa::Row& row = isa::row(inst.opcode);
    if (!supports(inst.opcode)) fail("{} has no instruction {}", target.processor->name, isa::name(inst.opcode));
    if (row.has(isa::Effect::writes_scc)) scc_holds = ir::no_value;
    if (row.has(isa::Effect::may_raise)) inst.flags |= flags_;
  } else if (inst.pseudo != mir::Pseudo::gather) {
    scc_holds = ir::no_value;
  }
  return append(out.blocks[block_].insts, out.make(inst, results, sources));
}

Operand Selector::begin_whole_wave() {
  const Operand active = fresh_mask();
  emit({.pseudo = mir::Pseudo::whole_wave_begin}, {active}, {});
  in_whole_wave_ = true;
  return active;
}

void Selector::end_whole_wave(Operand active) {
  emit({.pseudo = mir::Pseudo::whole_wave_end}, {}, {active});
  in_whole_wave_ = false;
  for (; !homes_outside_whole_wave_.empty(); homes_outside_whole_wave_.pop_back())
    homes_[homes_outside_whole_wave_.back().first] = homes_outside_whole_wave_.back().second;
}

void Selector::attach(const MemoryAccess& access) {
  mir::Inst& inst = last();
  if (inst.access_count++ == 0) inst.first_access = static_cast<uint32_t>(out.accesses.size());
  out.accesses.push_back(access);
}

}  // namespace comber::select

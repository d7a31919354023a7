// Intrinsics that move data between lanes. Each works on a value of any width, a dword at a time.
#include "select/graphics.h"
#include "select/intrinsics.h"

namespace comber::select {
namespace {

using enum Opcode;
using ir::Intrinsic;

Operand read_lane(Selector& s, Operand source, Operand lane) {
  if (!s.is_vector(source)) return source;
  // A lane number counts modulo the wave's size, and the instruction takes no literal.
  if (lane.is_constant()) lane.id &= s.target.wave_size - 1U;
  return s.valu(v_readlane_b32, {source, lane});
}

Operand write_lane(Selector& s, Operand source, Operand lane, Operand old) {
  source = s.scalar(source.kind == Operand::Kind::undef ? number(0) : source);
  if (source.is_constant() && !isa::is_inline_constant(s.target, isa::ValueType::b32, source.id))
    source = s.copy_to(source, Bank::sgpr);
  lane = lane.is_constant() ? number(lane.id & (s.target.wave_size - 1U)) : s.scalar(lane);
  old = s.copy_to(old, Bank::vgpr);
  if (!s.fits_constant_bus({source, lane})) {
    s.set_register(isa::reg::m0, lane);
    lane = Operand::reg(isa::reg::m0);
  }
  const Operand result = s.fresh(Bank::vgpr);
  s.emit({.opcode = v_writelane_b32}, {result}, {source, lane, old});
  return result;
}

/// Only a kernel that requires its group's size is sure to start with full waves.
bool has_all_lanes(const Selector& s) {
  const KernelInterface& kernel = s.out.info().kernel;
  if (!kernel.required_group_size || !kernel.uniform_group_size || s.in.blocks[s.block()].partial) return false;
  const auto [x, y, z] = *kernel.required_group_size;
  return x * y * z % s.target.wave_size == 0;
}

/// A lane that is off is no source, and a shift has none at the end of its row.
bool all_lanes_have_sources(const Selector& s, uint32_t control) {
  const bool stays_in_quad = control < 0x100;
  const bool rotates_or_mirrors = (control > 0x120 && control < 0x130) || control == 0x140 || control == 0x141;
  const bool shares_or_exchanges = control >= 0x150 && control < 0x170;
  return (stays_in_quad && has_whole_quads(s)) ||
         ((stays_in_quad || rotates_or_mirrors || shares_or_exchanges) && has_all_lanes(s));
}

/// `first` is the position of the control argument, which the masks and bound_ctrl follow.
Operand move_dpp(Selector& s, Value value, Operand source, Operand old, unsigned first) {
  const auto argument = [&](unsigned i) { return s.immediate(s.arg(value, first + i)); };
  isa::Modifiers modifiers{.immediate = static_cast<int32_t>(argument(0)),
                           .row_mask = static_cast<uint8_t>(argument(1) & 15),
                           .bank_mask = static_cast<uint8_t>(argument(2) & 15)};
  // Whole-wave shifts and row broadcasts gave way to row_share and row_xmask.
  const bool is_broadcast =
      (argument(0) >= 0x130 && argument(0) < 0x140) || argument(0) == 0x142 || argument(0) == 0x143;
  if (s.target.has(Feature::dpp_row_broadcast) ? argument(0) >= 0x160 : is_broadcast)
    fail("{} has no DPP control {:#x}", s.target.processor->name, argument(0));
  const bool all_rows = modifiers.row_mask == 15 && modifiers.bank_mask == 15;
  // A lane without a source gets zero under bound_ctrl, which then makes the old value needless.
  const bool all_have_sources = all_lanes_have_sources(s, argument(0));
  const bool writes_all =
      all_rows && (all_have_sources || argument(3) != 0 || old.kind == Operand::Kind::undef || is_number(old, 0));
  if (writes_all || argument(3) != 0) modifiers.flags = isa::Flag::bound_ctrl;
  return s.move_dpp(source, writes_all ? Operand{} : old, modifiers, s.facts.use_count(value) == 1);
}

Operand emit_on_vgprs(Selector& s, const mir::Inst& inst, std::initializer_list<Operand> sources) {
  std::array<Operand, 2> copies;
  unsigned count = 0;
  for (const Operand& source : sources) copies[count++] = s.copy_to(source, Bank::vgpr);
  const Operand result = s.fresh(Bank::vgpr);
  s.emit(inst, std::span(&result, 1), std::span(copies.data(), count));
  return result;
}

Operand permute_rows(Selector& s, Value value, Opcode opcode, unsigned index) {
  const auto flag = [&](unsigned position) {
    return s.immediate(s.arg(value, position)) != 0 ? OperandMod::op_sel : OperandMod::none;
  };
  // op_sel of the first source is fetch-inactive, and of the second bound_ctrl.
  return s.valu(opcode, {with(s.part(s.arg(value, 1), index), flag(4)), with(s.get(s.arg(value, 2)), flag(5)),
                         s.get(s.arg(value, 3)), s.part(s.arg(value, 0), index)});
}

Operand move_dword(Selector& s, Value value, Intrinsic intrinsic, unsigned index) {
  const auto part = [&](unsigned position) { return s.part(s.arg(value, position), index); };
  const auto immediate = [&] {
    return isa::Modifiers{.immediate = static_cast<int32_t>(s.immediate(s.arg(value, 1)))};
  };
  switch (intrinsic) {
    case Intrinsic::readfirstlane: return s.scalar(part(0));
    case Intrinsic::readlane: return read_lane(s, part(0), s.get(s.arg(value, 1)));
    case Intrinsic::writelane: return write_lane(s, part(0), s.get(s.arg(value, 1)), part(2));
    case Intrinsic::update_dpp: return move_dpp(s, value, part(1), part(0), 2);
    case Intrinsic::mov_dpp: return move_dpp(s, value, part(0), part(0), 1);
    case Intrinsic::mov_dpp8:
      return emit_on_vgprs(s, {.opcode = v_mov_b32, .form = isa::Form::dpp8, .modifiers = immediate()}, {part(0)});
    case Intrinsic::ds_swizzle: {
      isa::Modifiers pattern = immediate();
      pattern.immediate &= 0xffff;
      return emit_on_vgprs(s, {.opcode = ds_swizzle_b32, .modifiers = pattern}, {part(0)});
    }
    case Intrinsic::ds_bpermute:
    case Intrinsic::ds_permute:
      return emit_on_vgprs(s, {.opcode = intrinsic == Intrinsic::ds_permute ? ds_permute_b32 : ds_bpermute_b32},
                           {s.part(s.arg(value, 0)), part(1)});
    case Intrinsic::permlane16:
    case Intrinsic::permlanex16:
      return permute_rows(s, value, intrinsic == Intrinsic::permlane16 ? v_permlane16_b32 : v_permlanex16_b32, index);
    case Intrinsic::permlane64:
      return s.target.wave_size == 32 ? part(0) : emit_on_vgprs(s, {.opcode = v_permlane64_b32}, {part(0)});
    default: COMBER_UNREACHABLE("not a cross-lane intrinsic");
  }
}

/// A flag of one lane, as a uniform b1.
Operand read_flag(Selector& s, Value value, Intrinsic intrinsic) {
  if (intrinsic != Intrinsic::readfirstlane && intrinsic != Intrinsic::readlane)
    fail("llvm.amdgcn.{} does not take an i1", ir::info(intrinsic).name);
  const Operand flags = s.valu(v_cndmask_b32, {number(0), number(1), s.get(s.arg(value, 0))});
  s.salu(s_cmp_lg_u32,
         {intrinsic == Intrinsic::readlane ? read_lane(s, flags, s.get(s.arg(value, 1))) : flags, number(0)});
  return mask_from_scc(s);
}

void check_mask_width(const Selector& s, Value value, Type mask) {
  if (ir::bit_width(mask) >= s.target.wave_size) return;
  fail("llvm.amdgcn.{} on i{} needs waves of {} lanes, but {} runs {}", ir::info(intrinsic_of(s, value)).name,
       ir::bit_width(mask), ir::bit_width(mask), s.target.processor->name, s.target.wave_size);
}

}  // namespace

void select_ballot(Selector& s, Value value) {
  check_mask_width(s, value, s.in[value].type);
  const Operand mask = active_mask(s, s.arg(value, 0));
  ir::dwords(s.in[value].type) > mask.count ? s.define(value, mask, number(0)) : s.define(value, mask);
}

void select_inverse_ballot(Selector& s, Value value) {
  const Value mask = s.arg(value, 0);
  check_mask_width(s, value, s.in[mask].type);
  if (s.target.wave_size == 32) return s.define(value, s.copy_to(s.part(mask), Bank::sgpr));
  // Mesa passes SPIR-V's mask of 128 bits.
  const Operand whole = s.sgpr(mask);
  s.define(value, whole.count == 2 ? whole : s.run(std::array{dword_of(whole, 0), dword_of(whole, 1)}, Bank::sgpr));
}

void select_cross_lane(Selector& s, Value value) {
  const Intrinsic intrinsic = intrinsic_of(s, value);
  if (s.in[value].type == Type::b1) return s.define(value, read_flag(s, value, intrinsic));
  std::array<Operand, 32> parts;
  const unsigned count = ir::dwords(s.in[value].type);
  for (unsigned i = 0; i < count; ++i) parts[i] = move_dword(s, value, intrinsic, i);
  s.define_parts(value, std::span(parts.data(), count));
}

}  // namespace comber::select

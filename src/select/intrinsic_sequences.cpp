// Intrinsics of the table that take more than their row's one instruction.
#include <algorithm>
#include <bit>

#include "select/intrinsics.h"
#include "support/error.h"

namespace comber::select {

using enum Opcode;

namespace {

Operand shuffle(Selector& s, Operand lane, Operand data) {
  const Operand address = s.copy_to(shift(s, Op::shl, lane, number(2)), Bank::vgpr);
  const Operand source = s.copy_to(data, Bank::vgpr);
  const Operand result = s.fresh(Bank::vgpr);
  s.emit({.opcode = ds_bpermute_b32}, {result}, {address, source});
  return result;
}

}  // namespace

void select_same_value(Selector& s, Value value) {
  std::array<Operand, 32> parts;
  const unsigned count = ir::dwords(s.in[value].type);
  for (unsigned i = 0; i < count; ++i) parts[i] = s.part(s.arg(value, 0), i);
  s.define_parts(value, std::span(parts).first(count));
}

void select_wave_shuffle(Selector& s, Value value) {
  if (s.target.wave_size == 64 && s.target.has(Feature::wave32))
    fail("llvm.amdgcn.wave.shuffle is not supported in waves of 64 lanes on this chip");
  if (s.in[value].type == Type::b1) fail("llvm.amdgcn.wave.shuffle does not take an i1");
  std::array<Operand, 32> parts;
  const unsigned count = ir::dwords(s.in[value].type);
  for (unsigned i = 0; i < count; ++i) parts[i] = shuffle(s, s.get(s.arg(value, 1)), s.part(s.arg(value, 0), i));
  s.define_parts(value, std::span(parts).first(count));
}

void select_quad_vote(Selector& s, Value value) {
  s.define(value, s.salu(s.by_wave(s_wqm_b32, s_wqm_b64), {active_mask(s, s.arg(value, 0))}));
}

void select_wide_product24(Selector& s, Value value, Opcode high_half) {
  const std::array factors{s.get(s.arg(value, 0)), s.get(s.arg(value, 1))};
  const Operand low = s.valu(high_half == v_mul_hi_u32_u24 ? v_mul_u32_u24 : v_mul_i32_i24, factors);
  s.define(value, low, s.valu(high_half, factors));
}

void select_fast_division(Selector& s, Value value) {
  // The reciprocal of a huge divisor would be flushed, so both it and the quotient are scaled by 2^-32.
  constexpr uint32_t huge = 0x6f800000;
  constexpr uint32_t small_scale = 0x2f800000;
  constexpr uint32_t one = 0x3f800000;
  const Operand divisor = s.get(s.arg(value, 1));
  const Operand is_huge = s.valu(v_cmp_gt_f32, {with(divisor, OperandMod::abs), number(huge)});
  const Operand scale = s.valu(v_cndmask_b32, {number(one), number(small_scale), is_huge});
  const Operand reciprocal = s.valu(v_rcp_f32, {s.valu(v_mul_f32, {divisor, scale})});
  s.define(value, s.valu(v_mul_f32, {scale, s.valu(v_mul_f32, {s.get(s.arg(value, 0)), reciprocal})}));
}

void select_clamped_rsq(Selector& s, Value value) {
  const Type type = s.in[value].type;
  const Operand largest = type == Type::b64 ? s.run({number(~0U), number(0x7fefffff)}, Bank::sgpr)
                                            : s.copy_to(number(type == Type::b16 ? 0x7bff : 0x7f7fffff), Bank::sgpr);
  const Operand root = s.valu(ByWidth{v_rsq_f16, v_rsq_f32, v_rsq_f64}[type], {float_source(s, s.arg(value, 0))});
  const Operand capped = s.valu(ByWidth{v_min_f16, v_min_f32, v_min_f64}[type], {root, largest});
  s.define(value, s.valu(ByWidth{v_max_f16, v_max_f32, v_max_f64}[type], {capped, with(largest, OperandMod::neg)}));
}

void select_ordered_count(Selector& s, Value value) {
  const bool swaps = intrinsic_of(s, value) == ir::Intrinsic::ds_ordered_swap;
  // Arguments 5 to 7: the counter's index, with its dwords from bit 24, then wave_release and wave_done.
  const uint32_t index = s.immediate(s.arg(value, 5));
  const uint32_t dwords = s.target.processor->generation >= 10 ? std::clamp(index >> 24, 1U, 4U) - 1 : 0;
  // Before gfx11 the instruction names the stage; kernels and compute shaders are zero.
  const ShaderStage stage = s.target.processor->generation < 11 ? s.out.info().shader.stage : ShaderStage::compute;
  if (stage > ShaderStage::geometry) fail("a shader of this stage has no ordered counters");
  const uint32_t control = s.immediate(s.arg(value, 6)) | s.immediate(s.arg(value, 7)) << 1 |
                           static_cast<uint32_t>(stage) << 2 | (swaps ? 1U : 0U) << 4 | dwords << 6;
  const Operand data = s.vgpr(s.arg(value, 1));
  const Operand result = s.fresh(Bank::vgpr);
  s.set_register(isa::reg::m0, s.scalar(s.get(s.arg(value, 0))));
  s.emit({.opcode = ds_ordered_count,
          .modifiers = {.immediate = static_cast<int32_t>((index & 63) << 2 | control << 8), .flags = isa::Flag::gds}},
         {result}, {data});
  s.define(value, result);
}

void select_formatted_access(Selector& s, Value value, Opcode opcode) {
  // Arguments: [data,] descriptor, [index,] lane offset, scalar offset, [format,] policy.
  const isa::Row& row = isa::row(opcode);
  const bool stores = row.def_count == 0;
  const bool typed = row.format == isa::Format::mtbuf;
  const unsigned first = stores ? 1 : 0;
  const unsigned lane = s.in[value].arg_count - (typed ? 4 : 3);
  const bool indexed = lane == first + 2;
  constexpr uint32_t volatile_bit = 1U << 31;
  const uint32_t policy = s.immediate(s.arg(value, s.in[value].arg_count - 1));
  const isa::Modifiers modifiers{
      .flags = isa::Flag::offen | (indexed ? isa::Flag::idxen : isa::Flag::none),
      .cache = known_cache_bits(s.target, policy & ~volatile_bit, stores ? AccessFlag::store : AccessFlag::load),
      .selector = static_cast<uint8_t>(typed ? s.immediate(s.arg(value, lane + 2)) : 0)};
  const Operand address = indexed ? s.run({s.part(s.arg(value, lane - 1)), s.part(s.arg(value, lane))}, Bank::vgpr)
                                  : s.vgpr(s.arg(value, lane));
  const std::array sources{address, s.sgpr(s.arg(value, first)), s.sgpr(s.arg(value, lane + 1)),
                           stores ? s.vgpr(s.arg(value, 0)) : Operand{}};
  const Operand result = stores ? Operand{} : s.fresh(Bank::vgpr, ir::dwords(s.in[value].type));
  s.emit({.opcode = opcode, .modifiers = modifiers}, std::span(&result, row.def_count),
         std::span(sources).first(row.use_count));
  const AccessFlag is_volatile = (policy & volatile_bit) != 0 ? AccessFlag::is_volatile : AccessFlag::none;
  s.attach(
      {.space = Space::buffer, .flags = (stores ? AccessFlag::store : AccessFlag::load) | is_volatile, .bytes = 16});
  if (!stores) s.define(value, result);
}

void select_named_barrier(Selector& s, Value value, Opcode opcode) {
  // m0 holds the barrier's number, which is in its address, and from bit 16 a count of members.
  constexpr uint32_t field_mask = 63;
  const auto argument = [&](unsigned position) { return s.scalar(s.get(s.arg(value, position))); };
  Operand control = bitwise(s, Op::bit_and, shift(s, Op::lshr, argument(0), number(4)), number(field_mask));
  if (s.in[value].arg_count == 2) {
    const Operand members = bitwise(s, Op::bit_and, argument(1), number(field_mask));
    control = bitwise(s, Op::bit_or, control, shift(s, Op::shl, members, number(16)));
  }
  s.set_register(isa::reg::m0, control);
  const Operand result = s.salu(opcode, {Operand::reg(isa::reg::m0)});
  if (s.in[value].type != Type::none) s.define(value, result);
}

void select_exiting_wave(Selector& s, Value value) {
  if (s.target.processor->generation > 10)
    fail("llvm.amdgcn.pops.exiting.wave.id is not available on {}; chips before gfx11 have it",
         s.target.processor->name);
  s.define(value, s.salu(s_mov_b32, {Operand::reg(isa::reg::pops_exiting_wave_id)}));
  s.last().flags |= mir::InstFlag::verbatim;
}

void select_launch_field(Selector& s, Value value) {
  const auto field = [&](unsigned ttmp, unsigned offset, unsigned width) {
    const Operand bits = bit_field(s, Operand::reg(isa::reg::ttmp0 + ttmp), offset, width, false, false);
    s.define(value, s.copy_to(bits, Bank::sgpr));
  };
  switch (intrinsic_of(s, value)) {
    case ir::Intrinsic::wave_id: return field(8, 25, 5);
    case ir::Intrinsic::cluster_id_x: return field(9, 0, 32);
    case ir::Intrinsic::cluster_id_y: return field(7, 0, 16);
    case ir::Intrinsic::cluster_id_z: return field(7, 16, 16);
    case ir::Intrinsic::cluster_workgroup_id_x: return field(6, 0, 4);
    case ir::Intrinsic::cluster_workgroup_id_y: return field(6, 4, 4);
    case ir::Intrinsic::cluster_workgroup_id_z: return field(6, 8, 4);
    case ir::Intrinsic::cluster_workgroup_max_id_x: return field(6, 12, 4);
    case ir::Intrinsic::cluster_workgroup_max_id_y: return field(6, 16, 4);
    case ir::Intrinsic::cluster_workgroup_max_id_z: return field(6, 20, 4);
    case ir::Intrinsic::cluster_workgroup_max_flat_id: return field(6, 24, 4);
    default: COMBER_UNREACHABLE("not a field of a trap temporary");
  }
}

}  // namespace comber::select

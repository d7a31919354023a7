// Repacking of dwords and halves, and arithmetic on packed pairs.
#include "mir/hazards/errata.h"
#include "select/lowering.h"

namespace comber::select {
namespace {

using enum Opcode;

/// A b16 value as one half of a dword.
struct Half {
  Operand dword;
  bool is_high = false;
};

Half half_of(Selector& s, Value value) {
  const Operand operand = s.get(value);
  if (!operand.is_value()) return {operand};
  const Origin& field = s.origin(operand);
  if (field.kind != Origin::Kind::subword || field.select < isa::Select::word0) return {operand};
  return {field.source, field.select == isa::Select::word1};
}

bool is_filled_by_loads(const Selector& s, Value pack) {
  return !s.partners.empty() && s.is(s.arg(pack, 0), Op::trunc16) && s.partners[s.arg(s.arg(pack, 0), 0)] == pack;
}

/// Converts a float straight into the upper half of `low`.
Operand convert_into_high_half(Selector& s, Operand low, Value source) {
  mir::Inst inst{.opcode = v_cvt_f16_f32, .form = isa::Form::sdwa, .modifiers = {.flags = isa::Flag::unused_preserve}};
  std::array sources{float_source(s, source), s.copy_to(low, Bank::vgpr)};
  s.legalise(inst, std::span(sources).first(1));
  Operand result = s.fresh(Bank::vgpr);
  result.select = isa::Select::word1;
  s.emit(inst, std::span(&result, 1), sources);
  return plain(result);
}

Operand pack_halves(Selector& s, Value value, Value low, Value high) {
  if (s.is(high, Op::undef)) return s.part(low);
  if (s.is(low, Op::undef) || s.is_constant(low, 0)) return shift(s, Op::shl, s.get(high), number(16));
  if (s.is_constant(high, 0)) return bit_field(s, s.get(low), 0, 16, false, false);
  for (const auto& [op, opcode] :
       {std::pair{Op::fconvert, v_cvt_pk_f16_f32}, std::pair{Op::to_bfloat, v_cvt_pk_bf16_f32}}) {
    if (s.is(low, op) && s.is(high, op) && s.supports(opcode) && !s.in[low].has(ir::Flag::reads_mode) &&
        !s.in[high].has(ir::Flag::reads_mode) && s.in[low].block == s.block() && s.in[high].block == s.block()) {
      return s.valu(opcode, {float_source(s, s.arg(low, 0)), float_source(s, s.arg(high, 0))});
    }
  }
  const Half a = half_of(s, low);
  const Half b = half_of(s, high);
  if (s.is_scalar(value)) {
    if (a.is_high && b.is_high) return s.salu(s_pack_hh_b32_b16, {a.dword, b.dword});
    return s.salu(b.is_high ? s_pack_lh_b32_b16 : s_pack_ll_b32_b16, {s.get(low), b.dword});
  }
  if (s.foldable(high, Op::fconvert) && s.foldable(low, s.in[low].op) && !a.is_high) {
    if (const auto fused = compute_into_half(s, high, true, a.dword)) return *fused;
    if (s.target.has(Feature::sdwa)) return convert_into_high_half(s, a.dword, s.arg(high, 0));
  }
  // v_pack_b32_f16 is a float instruction: it may flush denormals and quiet NaNs, so its sources must be canonical.
  if (is_canonical(s, low) && is_canonical(s, high)) return s.valu(v_pack_b32_f16, {s.get(low), s.get(high)});
  if (!a.is_high && !b.is_high && s.has_zero_high_half(a.dword))
    return s.valu(v_lshl_or_b32, {b.dword, number(16), a.dword});
  if (a.is_high && !b.is_high) return s.valu(v_alignbit_b32, {b.dword, a.dword, number(16)});
  return s.valu(v_perm_b32,
                {b.dword, a.dword, number((b.is_high ? 0x07060000 : 0x05040000) | (a.is_high ? 0x0302 : 0x0100))});
}

void select_extension(Selector& s, Value value) {
  const Value from = s.arg(value, 0);
  const bool is_signed = s.is(value, Op::sext);
  const Operand source = s.get(from);
  if (s.in[from].type == Type::b16)
    return s.define(value, bit_field(s, source, 0, 16, is_signed, s.facts.use_count(value) == 1));
  if (s.in[from].type == Type::b32)
    return s.define(value, source,
                    is_signed && !s.fits_unsigned(from, 31) ? shift(s, Op::ashr, source, number(31)) : number(0));
  const Operand if_set = number(is_signed ? ~0U : 1);
  if (!s.is_scalar(value)) return s.define(value, s.valu(v_cndmask_b32, {number(0), if_set, source}));
  set_scc(s, from);
  s.define(value, s.salu(s_cselect_b32, {if_set, number(0)}));
}

void select_concatenation(Selector& s, Value value) {
  std::array<Operand, 32> parts;
  unsigned count = 0;
  bool any_value = false;
  for (const Value piece : s.in.args(value)) {
    for (unsigned i = 0; i < ir::dwords(s.in[piece].type); ++i) {
      parts[count] = s.part(piece, i);
      any_value = parts[count++].is_value() || any_value;
    }
  }
  s.define_parts(value, std::span(parts.data(), count));
  // The run is made here, where `place` put it, in case its readers are in a loop. If none wants it, it is deleted.
  if (any_value) s.get(value);
}

/// A source of a packed 16-bit instruction; op_sel picks the halves.
Operand packed_halves(Selector& s, Value value, bool is_float) {
  OperandMod mods = OperandMod::none;
  for (; is_float && s.is(value, Op::pk_fneg); value = s.arg(value, 0)) mods ^= OperandMod::neg | OperandMod::neg_hi;
  if (s.is(value, Op::pack16) && !is_filled_by_loads(s, value)) {
    const Half low = half_of(s, s.arg(value, 0));
    const Half high = half_of(s, s.arg(value, 1));
    if (low.dword == high.dword && low.dword.is_value()) {
      return with(low.dword, mods | (low.is_high ? OperandMod::op_sel : OperandMod::none) |
                                 (high.is_high ? OperandMod::op_sel_hi : OperandMod::none));
    }
  }
  const Operand operand = s.get(value);
  if (!operand.is_constant()) return with(operand, mods | OperandMod::op_sel_hi);
  const uint32_t low = operand.id & 0xffff;
  const bool is_inline = is_float ? isa::is_inline_constant(s.target, isa::ValueType::pk_f16, low) : low <= 64;
  return low == operand.id >> 16 && is_inline ? with(number(low), mods)
                                              : with(s.copy_to(operand, Bank::sgpr), mods | OperandMod::op_sel_hi);
}

/// A source of a packed f32 instruction: a register pair, from which op_sel picks each float.
Operand packed_floats(Selector& s, Value value, bool may_start_high = true) {
  OperandMod mods = OperandMod::none;
  for (; s.is(value, Op::pk_fneg); value = s.arg(value, 0)) mods ^= OperandMod::neg | OperandMod::neg_hi;
  std::array parts{s.part(value, 0), s.part(value, 1)};
  if (s.is(value, Op::concat) && s.in[value].arg_count == 2) {
    for (unsigned i = 0; i < 2; ++i) {
      if (!s.is(s.arg(value, i), Op::fneg)) continue;
      parts[i] = s.part(s.arg(s.arg(value, i), 0));
      mods ^= i == 0 ? OperandMod::neg : OperandMod::neg_hi;
    }
  }
  const auto [low, high] = parts;
  if (low == high && low.is_constant() && isa::is_inline_constant(s.target, isa::ValueType::f32, low.id))
    return with(low, mods);
  const Bank bank = s.is_vector(low) || s.is_vector(high) ? Bank::vgpr : Bank::sgpr;
  if (low.is_value() && high.is_value()) {
    const unsigned low_side = s.origin(low).position % 2;
    const unsigned high_side = s.origin(high).position % 2;
    if (low.id - low_side == high.id - high_side && (low_side == 0 || may_start_high) &&
        ((low_side | high_side) != 0 || s.continues_after(low))) {
      return with(Operand::value(low.id - low_side, 2),
                  mods | (low_side != 0 ? OperandMod::op_sel : OperandMod::none) |
                      (high_side != 0 ? OperandMod::op_sel_hi : OperandMod::none));
    }
  }
  if (low == high) return with(s.run({low, Operand::undef()}, bank), mods);
  const bool as_defined = low == s.part(value, 0) && high == s.part(value, 1);
  return with(as_defined ? s.in_bank(value, bank) : s.run({low, high}, bank), mods | OperandMod::op_sel_hi);
}

/// Erratum::packed_f32_op_sel: only a first source, or both of a sum or product, may start with its high float.
void avoid_op_sel(Selector& s, Value value, std::span<Operand> sources) {
  const auto starts_high = [&](unsigned index) { return has_any(sources[index].mods, OperandMod::op_sel); };
  if (starts_high(1) && !starts_high(0)) std::swap(sources[0], sources[1]);
  for (unsigned i = 1; sources.size() == 3 && i < 3; ++i) {
    if (starts_high(i)) sources[i] = packed_floats(s, s.arg(value, i), false);
  }
}

struct PackedOperation {
  Op op;
  Opcode halves;
  Opcode floats = invalid;
  bool is_float = false;
  bool reversed = false;
  isa::Flag flags = isa::Flag::none;
};
constexpr auto packed_operations = std::to_array<PackedOperation>({
    {Op::pk_fadd, v_pk_add_f16, v_pk_add_f32, true},
    {Op::pk_fmul, v_pk_mul_f16, v_pk_mul_f32, true},
    {Op::pk_fma, v_pk_fma_f16, v_pk_fma_f32, true},
    {Op::pk_fmin, v_pk_min_f16, invalid, true},
    {Op::pk_fmax, v_pk_max_f16, invalid, true},
    {Op::pk_add, v_pk_add_u16},
    {Op::pk_sub, v_pk_sub_u16},
    {Op::pk_mul, v_pk_mul_lo_u16},
    {Op::pk_shl, v_pk_lshlrev_b16, invalid, false, true},
    {Op::pk_lshr, v_pk_lshrrev_b16, invalid, false, true},
    {Op::pk_ashr, v_pk_ashrrev_i16, invalid, false, true},
    {Op::pk_smin, v_pk_min_i16},
    {Op::pk_smax, v_pk_max_i16},
    {Op::pk_umin, v_pk_min_u16},
    {Op::pk_umax, v_pk_max_u16},
    {.op = Op::pk_uadd_sat, .halves = v_pk_add_u16, .flags = isa::Flag::clamp},
    {.op = Op::pk_usub_sat, .halves = v_pk_sub_u16, .flags = isa::Flag::clamp},
    {.op = Op::pk_sadd_sat, .halves = v_pk_add_i16, .flags = isa::Flag::clamp},
    {.op = Op::pk_ssub_sat, .halves = v_pk_sub_i16, .flags = isa::Flag::clamp},
});

}  // namespace

void select_repacking(Selector& s, Value value) {
  const ir::Inst& inst = s.in[value];
  switch (inst.op) {
    case Op::concat: return select_concatenation(s, value);
    case Op::trunc16: {
      const Operand source = s.part(s.arg(value, 0));
      return s.define(value, source.is_constant() ? number(source.id & 0xffff) : source);
    }
    case Op::pack16:
      if (!is_filled_by_loads(s, value)) s.define(value, pack_halves(s, value, s.arg(value, 0), s.arg(value, 1)));
      return;
    case Op::freeze:
    case Op::arithmetic_fence: {
      if (inst.type == Type::b1) return s.define(value, s.get(s.arg(value, 0)));
      std::array<Operand, 32> parts;
      const unsigned count = ir::dwords(inst.type);
      for (unsigned i = 0; i < count; ++i) {
        const Operand part = s.part(s.arg(value, 0), i);
        parts[i] = part.kind == Operand::undef().kind ? number(0) : part;
      }
      return s.define_parts(value, std::span(parts.data(), count));
    }
    case Op::extract: {
      std::array<Operand, 32> parts;
      const unsigned count = ir::dwords(inst.type);
      for (unsigned i = 0; i < count; ++i) parts[i] = s.part(s.arg(value, 0), inst.aux + i);
      return s.define_parts(value, std::span(parts.data(), count));
    }
    default: return select_extension(s, value);
  }
}

void select_packed(Selector& s, Value value) {
  const ir::Inst& inst = s.in[value];
  const bool floats = inst.type == Type::b64;
  if (inst.op == Op::pk_fneg) {
    const Operand low = bitwise(s, Op::bit_xor, s.part(s.arg(value, 0)), number(floats ? 0x80000000 : 0x80008000));
    return floats ? s.define(value, low, bitwise(s, Op::bit_xor, s.part(s.arg(value, 0), 1), number(0x80000000)))
                  : s.define(value, low);
  }
  const PackedOperation* row = packed_operations.data();
  while (row->op != inst.op) ++row;
  std::array<Operand, 3> sources;
  for (unsigned i = 0; i < inst.arg_count; ++i)
    sources[i] = floats ? packed_floats(s, s.arg(value, i)) : packed_halves(s, s.arg(value, i), row->is_float);
  if (floats && mir::has_erratum(s.target, mir::Erratum::packed_f32_op_sel))
    avoid_op_sel(s, value, std::span(sources).first(inst.arg_count));
  if (row->reversed) std::swap(sources[0], sources[1]);
  s.define(value, s.valu(floats ? row->floats : row->halves, std::span(sources.data(), inst.arg_count),
                         {.flags = row->flags}));
}

}  // namespace comber::select

// Floating-point arithmetic and conversions.
#include <bit>

#include "ir/mode_register.h"
#include "ir/properties.h"
#include "select/lowering.h"

namespace comber::select {
namespace {

using enum Opcode;
using Match = std::optional<Operand>;

constexpr uint32_t sign_f32 = 0x80000000;
constexpr uint32_t one_f32 = 0x3f800000;

struct Plain {
  Op op;
  ByWidth vector;
  Opcode scalar = invalid;
};

/// Operations that are one instruction, with the sources in the same order.
constexpr auto plain_operations = std::to_array<Plain>({
    {Op::fadd, {v_add_f16, v_add_f32, v_add_f64}, s_add_f32},
    {Op::fsub, {v_sub_f16, v_sub_f32, invalid}, s_sub_f32},
    {Op::fmul, {v_mul_f16, v_mul_f32, v_mul_f64}, s_mul_f32},
    {Op::fma, {v_fma_f16, v_fma_f32, v_fma_f64}},
    {Op::fmin, {v_min_f16, v_min_f32, v_min_f64}, s_min_num_f32},
    {Op::fmax, {v_max_f16, v_max_f32, v_max_f64}, s_max_num_f32},
    {Op::fminimum, {v_minimum_f16, v_minimum_f32, v_minimum_f64}},
    {Op::fmaximum, {v_maximum_f16, v_maximum_f32, v_maximum_f64}},
    {Op::floor, {v_floor_f16, v_floor_f32, v_floor_f64}, s_floor_f32},
    {Op::ceil, {v_ceil_f16, v_ceil_f32, v_ceil_f64}, s_ceil_f32},
    {Op::ftrunc, {v_trunc_f16, v_trunc_f32, v_trunc_f64}, s_trunc_f32},
    {Op::round_even, {v_rndne_f16, v_rndne_f32, v_rndne_f64}, s_rndne_f32},
    {Op::frexp_mantissa, {v_frexp_mant_f16, v_frexp_mant_f32, v_frexp_mant_f64}},
    {Op::hw_rcp, {v_rcp_f16, v_rcp_f32, v_rcp_f64}},
    {Op::hw_rsq, {v_rsq_f16, v_rsq_f32, v_rsq_f64}},
    {Op::hw_sqrt, {v_sqrt_f16, v_sqrt_f32, v_sqrt_f64}},
    {Op::hw_exp2, {v_exp_f16, v_exp_f32, invalid}},
    {Op::hw_log2, {v_log_f16, v_log_f32, invalid}},
    {Op::hw_sin, {v_sin_f16, v_sin_f32, invalid}},
    {Op::hw_cos, {v_cos_f16, v_cos_f32, invalid}},
    {Op::hw_fract, {v_fract_f16, v_fract_f32, v_fract_f64}},
    {Op::hw_med3, {v_med3_f16, v_med3_f32, invalid}},
    {Op::div_fixup, {v_div_fixup_f16, v_div_fixup_f32, v_div_fixup_f64}},
});

const Plain& plain_operation(const ir::Inst& inst) {
  for (const Plain& row : plain_operations) {
    if (row.op == inst.op && row.vector[inst.type] != invalid) return row;
  }
  fail("{} is not supported on {}-bit values", ir::name(inst.op), ir::bit_width(inst.type));
}

Operand negated(Operand operand) {
  operand.mods ^= OperandMod::neg;
  return operand;
}

/// A source of v_fma_mix_f32, which reads a half wherever op_sel_hi is set.
Operand mixed_source(Selector& s, Value value, bool& saves) {
  OperandMod mods = OperandMod::none;
  Value inner = value;
  if (s.foldable(inner, Op::fneg)) {
    mods = OperandMod::neg;
    inner = s.arg(inner, 0);
  }
  if (!s.is(inner, Op::fconvert) || s.in[s.arg(inner, 0)].type != Type::b16 || s.in[inner].block != s.block())
    return float_source(s, value);
  Operand half = float_source(s, s.arg(inner, 0));
  if (!half.is_value()) return float_source(s, value);
  saves = saves || s.facts.use_count(inner) <= 2;
  half.mods = (half.mods ^ mods) | OperandMod::op_sel_hi;
  const Origin& field = s.origin(half);
  return field.kind == Origin::Kind::subword && field.select == isa::Select::word1
             ? with(field.source, half.mods | OperandMod::op_sel)
             : half;
}

struct MixedSources {
  std::array<Operand, 3> operands;
  bool saves_conversion = false;
};

/// A float sum, product or fma as the three sources of v_fma_mix. Adding -0 and multiplying by 1 are exact.
std::optional<MixedSources> mixed_sources(Selector& s, Value value) {
  const ir::Inst& inst = s.in[value];
  if (inst.op != Op::fma && inst.op != Op::fadd && inst.op != Op::fsub && inst.op != Op::fmul) return {};
  const FloatMode& mode = s.out.info().mode;
  if (inst.type != Type::b32 || inst.has(ir::Flag::reads_mode | ir::Flag::needs_denormals) ||
      mode.denormals_f16_f64 != ir::keeps_denormals || mode.dynamic_f16_f64 || !s.supports(v_fma_mix_f32))
    return {};
  MixedSources mixed;
  auto& sources = mixed.operands;
  for (unsigned i = 0; i < inst.arg_count; ++i) sources[i] = mixed_source(s, s.arg(value, i), mixed.saves_conversion);
  if (inst.op == Op::fmul) sources[2] = negated(number(0));
  if (inst.op == Op::fadd || inst.op == Op::fsub)
    sources = {sources[0], number(one_f32), inst.op == Op::fsub ? negated(sources[1]) : sources[1]};
  return mixed;
}

bool fits(const Selector& s, const MixedSources& mixed) {
  return s.fits_constant_bus({mixed.operands[0], mixed.operands[1], mixed.operands[2]});
}

/// Where VOP3 has no literal, v_fmaak and v_fmamk save moving it to a register.
Match match_literal_fma(Selector& s, std::span<const Operand> sources) {
  if (s.target.has(Feature::vop3_literal) || !s.supports(v_fmaak_f32)) return {};
  const auto is_literal = [&](const Operand& o) {
    return o.is_constant() && o.mods == OperandMod::none &&
           !isa::is_inline_constant(s.target, isa::ValueType::f32, o.id);
  };
  const auto is_vgpr = [&](const Operand& o) { return s.is_vector(o) && o.mods == OperandMod::none; };
  const bool adds = is_literal(sources[2]) && is_vgpr(sources[1]);
  if (!is_vgpr(sources[0]) || !(adds || (is_literal(sources[1]) && is_vgpr(sources[2])))) return {};
  const Operand result = s.fresh(Bank::vgpr);
  s.emit({.opcode = adds ? v_fmaak_f32 : v_fmamk_f32}, std::span(&result, 1), sources);
  return result;
}

Operand select_plain(Selector& s, Value value, const isa::Modifiers& modifiers = {}) {
  const ir::Inst& inst = s.in[value];
  if (inst.op == Op::fsub && inst.type == Type::b64) {
    return s.valu(v_add_f64, {float_source(s, s.arg(value, 0)), negated(float_source(s, s.arg(value, 1)))}, modifiers);
  }
  const Plain& row = plain_operation(inst);
  if (s.is_scalar(value)) {
    const Operand a = s.get(s.arg(value, 0));
    return inst.arg_count == 1 ? s.salu(row.scalar, {a}) : s.salu(row.scalar, {a, s.get(s.arg(value, 1))});
  }
  if (const auto mixed = mixed_sources(s, value); mixed && mixed->saves_conversion && fits(s, *mixed))
    return s.valu(v_fma_mix_f32, mixed->operands, modifiers);
  std::array<Operand, 3> storage;
  const std::span sources(storage.data(), inst.arg_count);
  for (unsigned i = 0; i < inst.arg_count; ++i) sources[i] = float_source(s, s.arg(value, i));
  Match result;
  if (inst.op == Op::fma && inst.type == Type::b32 && modifiers.flags == isa::Flag::none)
    result = match_literal_fma(s, sources);
  if (!result) result = s.valu(row.vector[inst.type], sources, modifiers);
  if (inst.has(ir::Flag::needs_denormals)) s.last().flags |= mir::InstFlag::needs_denormals;
  return *result;
}

/// The median of a float and two ordered constants. NaN gives the lower one.
Operand select_limited(Selector& s, Value x, uint32_t low, uint32_t high) {
  if (low != 0 || high != one_f32 || !s.out.info().mode.dx10_clamp)
    return s.valu(v_med3_f32, {float_source(s, x), number(low), number(high)});
  const isa::Modifiers clamp{.flags = isa::Flag::clamp};
  const bool folds =
      s.foldable(x, Op::fadd) || s.foldable(x, Op::fsub) || s.foldable(x, Op::fmul) || s.foldable(x, Op::fma);
  if (folds && !s.is_scalar(x)) return select_plain(s, x, clamp);
  const Operand source = float_source(s, x);
  return s.valu(v_max_f32, {source, source}, clamp);
}

/// An extreme of three, and one whose operand is the opposite extreme.
struct Extreme {
  Op op, opposite;
  ByWidth of_three, after_opposite;
};
constexpr std::array<Extreme, 4> extremes{{
    {Op::fmin, Op::fmax, {v_min3_f16, v_min3_f32}, {v_maxmin_f16, v_maxmin_f32}},
    {Op::fmax, Op::fmin, {v_max3_f16, v_max3_f32}, {v_minmax_f16, v_minmax_f32}},
    {Op::fminimum, Op::fmaximum, {v_minimum3_f16, v_minimum3_f32}, {v_maximumminimum_f16, v_maximumminimum_f32}},
    {Op::fmaximum, Op::fminimum, {v_maximum3_f16, v_maximum3_f32}, {v_minimummaximum_f16, v_minimummaximum_f32}},
}};

Match match_two_extremes(Selector& s, Value value, const Extreme& kind) {
  const Type type = s.in[value].type;
  const Value a = s.arg(value, 0);
  const Value b = s.arg(value, 1);
  if (type == Type::b32 && kind.op == Op::fmin && s.foldable(a, Op::fmax) && s.is(b, Op::constant) &&
      s.is(s.arg(a, 1), Op::constant)) {
    const uint32_t low = s.in[s.arg(a, 1)].aux;
    if (std::bit_cast<float>(low) < std::bit_cast<float>(s.in[b].aux))
      return select_limited(s, s.arg(a, 0), low, s.in[b].aux);
  }
  for (const auto& [inner, other] : {std::pair{a, b}, std::pair{b, a}}) {
    if (!s.fusable(inner, kind.op) && !s.fusable(inner, kind.opposite)) continue;
    if (const Match result =
            s.fuse((s.is(inner, kind.op) ? kind.of_three : kind.after_opposite)[type], float_source(s, s.arg(inner, 0)),
                   float_source(s, s.arg(inner, 1)), float_source(s, other)))
      return result;
  }
  return {};
}

Operand select_extreme(Selector& s, Value value) {
  const ir::Inst& inst = s.in[value];
  if (s.is_scalar(value) || inst.type == Type::b64) return select_plain(s, value);
  const Extreme& kind = *std::ranges::find(extremes, inst.op, &Extreme::op);
  if (const Match result = inst.has(ir::Flag::reads_mode) ? Match{} : match_two_extremes(s, value, kind))
    return *result;
  if (s.supports(plain_operation(inst).vector[inst.type])) return select_plain(s, value);
  const Operand b = float_source(s, s.arg(value, 1));
  return s.valu(kind.of_three[inst.type], {float_source(s, s.arg(value, 0)), b, b});
}

/// fneg, fabs and copysign change the top dword alone.
void select_sign(Selector& s, Value value) {
  const ir::Inst& inst = s.in[value];
  const Value a = s.arg(value, 0);
  const unsigned top = ir::dwords(inst.type) - 1;
  const uint32_t sign = inst.type == Type::b16 ? 0x8000 : sign_f32;
  Operand result;
  if (inst.op == Op::copysign) {
    result = s.valu(v_bfi_b32, {number(sign - 1), s.part(a, top), s.part(s.arg(value, 1), top)});
  } else if (inst.op == Op::fabs) {
    result = bitwise(s, Op::bit_and, s.part(a, top), number(sign - 1));
  } else if (s.is(a, Op::fabs)) {
    result = bitwise(s, Op::bit_or, s.part(s.arg(a, 0), top), number(sign));
  } else {
    result = bitwise(s, Op::bit_xor, s.part(a, top), number(sign));
  }
  top == 0 ? s.define(value, result) : s.define(value, s.part(a, 0), result);
}

/// v_div_scale's first source must be the same register as its second or third. Its flag result is one more part.
void select_div_scale(Selector& s, Value value) {
  const auto source = [&](unsigned position) {
    const Value argument = s.arg(value, position);
    const Operand operand =
        s.is(argument, Op::fneg) && !s.is(s.arg(argument, 0), Op::fabs) && !s.is(s.arg(argument, 0), Op::fneg)
            ? negated(s.get(s.arg(argument, 0)))
            : s.get(argument);
    return operand;
  };
  const Operand denominator = source(1);
  const Operand numerator = source(2);
  const bool wide = s.in[value].type == Type::b64;
  const Operand first = s.arg(value, 0) == s.arg(value, 1)   ? denominator
                        : s.arg(value, 0) == s.arg(value, 2) ? numerator
                                                             : source(0);
  const Operand result = s.valu(wide ? v_div_scale_f64 : v_div_scale_f32, {first, denominator, numerator});
  s.define_parts(value, std::array{dword_of(result, 0), dword_of(result, wide ? 1 : 0), s.second_result()});
}

Operand select_div_fmas(Selector& s, Value value) {
  const std::array sources{float_source(s, s.arg(value, 0)), float_source(s, s.arg(value, 1)),
                           float_source(s, s.arg(value, 2))};
  s.set_register(isa::reg::vcc, s.get(s.arg(value, 3)));
  return s.valu(s.in[value].type == Type::b64 ? v_div_fmas_f64 : v_div_fmas_f32, sources);
}

Operand select_operation(Selector& s, Value value) {
  const Type type = s.in[value].type;
  switch (s.in[value].op) {
    case Op::fmin:
    case Op::fmax:
    case Op::fminimum:
    case Op::fmaximum: return select_extreme(s, value);
    case Op::hw_med3:
      // The order of the sources matters only to a signalling NaN, in IEEE mode.
      for (unsigned x = 0; x < (s.out.info().mode.ieee ? 1 : 3); ++x) {
        if (type == Type::b32 && !s.in[value].has(ir::Flag::reads_mode) &&
            s.is_constant(s.arg(value, x == 0 ? 1 : 0), 0) && s.is_constant(s.arg(value, x == 2 ? 1 : 2), one_f32))
          return select_limited(s, s.arg(value, x), 0, one_f32);
      }
      return select_plain(s, value);
    case Op::fcanonicalize: {
      const Value x = s.arg(value, 0);
      if (!s.in[value].has(ir::Flag::reads_mode) && !s.is_scalar(x) && is_canonical(s, x)) return s.get(x);
      const Operand source = float_source(s, x);
      return s.valu(ByWidth{v_max_f16, v_max_f32, v_max_f64}[type], {source, source});
    }
    case Op::ldexp: {
      Operand exponent = s.get(s.arg(value, 1));
      // The half instruction reads 16 bits of the exponent; 64 is beyond the format's range either way.
      if (type == Type::b16) exponent = s.valu(v_med3_i32, {exponent, number(-64), number(64)});
      return s.valu(ByWidth{v_ldexp_f16, v_ldexp_f32, v_ldexp_f64}[type], {float_source(s, s.arg(value, 0)), exponent});
    }
    case Op::frexp_exponent: {
      const Type from = s.in[s.arg(value, 0)].type;
      const Operand exponent = s.valu(ByWidth{v_frexp_exp_i16_f16, v_frexp_exp_i32_f32, v_frexp_exp_i32_f64}[from],
                                      {float_source(s, s.arg(value, 0))});
      return from == Type::b16 ? bit_field(s, exponent, 0, 16, true, false) : exponent;
    }
    case Op::div_scale_flag: return s.part(s.arg(value, 0), 2);
    case Op::div_fmas: return select_div_fmas(s, value);
    default: return select_plain(s, value);
  }
}

Operand convert_from_integer(Selector& s, Value value, Value from) {
  const bool is_signed = s.is(value, Op::sitofp);
  const Operand source = s.get(from);
  COMBER_ASSERT(s.in[from].type == Type::b32 && s.in[value].type != Type::b16);
  if (s.is_scalar(value)) return s.salu(is_signed ? s_cvt_f32_i32 : s_cvt_f32_u32, {source});
  if (s.in[value].type == Type::b64) return s.valu(is_signed ? v_cvt_f64_i32 : v_cvt_f64_u32, {source});
  if (source.is_value()) {
    constexpr std::array from_byte{v_cvt_f32_ubyte0, v_cvt_f32_ubyte1, v_cvt_f32_ubyte2, v_cvt_f32_ubyte3};
    const Origin field = s.origin(source);
    if (field.kind == Origin::Kind::subword && !field.sign_extended && field.select <= isa::Select::byte3) {
      return s.valu(from_byte[static_cast<unsigned>(field.select) - static_cast<unsigned>(isa::Select::byte0)],
                    {field.source});
    }
  }
  return s.valu(is_signed ? v_cvt_f32_i32 : v_cvt_f32_u32, {source});
}

Operand convert_to_integer(Selector& s, Value value, Value from) {
  const bool is_signed = s.is(value, Op::fptosi);
  COMBER_ASSERT(s.in[value].type == Type::b32 && s.in[from].type != Type::b16);
  const bool wide = s.in[from].type == Type::b64;
  if (s.is_scalar(value) && s.is_scalar(from) && !wide && s.supports(s_cvt_i32_f32))
    return s.salu(is_signed ? s_cvt_i32_f32 : s_cvt_u32_f32, {s.get(from)});
  const Opcode opcode =
      wide ? (is_signed ? v_cvt_i32_f64 : v_cvt_u32_f64) : (is_signed ? v_cvt_i32_f32 : v_cvt_u32_f32);
  const Operand result = s.valu(opcode, {float_source(s, from)});
  return s.is_scalar(value) ? s.copy_to(result, Bank::sgpr) : result;
}

}  // namespace

Operand float_source(Selector& s, Value value) {
  OperandMod mods = OperandMod::none;
  for (; s.is(value, Op::fneg) || s.is(value, Op::fabs); value = s.arg(value, 0)) {
    if (!has_any(mods, OperandMod::abs)) mods ^= s.is(value, Op::fneg) ? OperandMod::neg : OperandMod::abs;
  }
  return with(s.get(value), mods);
}

bool is_canonical(const Selector& s, Value value) {
  while (s.is(value, Op::fneg) || s.is(value, Op::fabs)) value = s.arg(value, 0);
  const ir::Inst& inst = s.in[value];
  const FloatMode& mode = s.out.info().mode;
  const bool is_single = inst.type == Type::b32;
  const bool may_keep_only_results =
      (is_single ? mode.dynamic_f32 : mode.dynamic_f16_f64) ||
      (is_single ? mode.denormals_f32 : mode.denormals_f16_f64) == ir::keeps_denormal_results;
  if (may_keep_only_results || inst.has(ir::Flag::reads_mode | ir::Flag::needs_denormals)) return false;
  switch (inst.op) {
    case Op::fadd:
    case Op::fsub:
    case Op::fmul:
    case Op::fma:
    case Op::fcanonicalize:
    case Op::fconvert:
    case Op::sitofp:
    case Op::uitofp:
    case Op::ldexp:
    case Op::div_fixup: return true;
    default: return false;
  }
}

std::optional<Operand> compute_into_half(Selector& s, Value conversion, bool high, Operand other_half) {
  // The instruction may round once where the IR rounds twice, which is a contraction.
  const Value source = s.arg(conversion, 0);
  if (s.in[conversion].has(ir::Flag::reads_mode)) return {};
  if (!s.foldable(source, s.in[source].op) || !s.in[source].has(ir::Flag::contract) || s.is_scalar(source)) return {};
  const auto mixed = mixed_sources(s, source);
  if (!mixed || !fits(s, *mixed)) return {};
  const auto& [a, b, c] = mixed->operands;
  return s.valu(high ? v_fma_mixhi_f16 : v_fma_mixlo_f16, {a, b, c, other_half});
}

void select_float(Selector& s, Value value) {
  switch (s.in[value].op) {
    case Op::fneg:
    case Op::fabs:
    case Op::copysign: return select_sign(s, value);
    case Op::div_scale: return select_div_scale(s, value);
    default: return s.define(value, select_operation(s, value));
  }
}

void select_conversion(Selector& s, Value value) {
  const Value from = s.arg(value, 0);
  const Type to = s.in[value].type;
  switch (s.in[value].op) {
    case Op::sitofp:
    case Op::uitofp: return s.define(value, convert_from_integer(s, value, from));
    case Op::fptosi:
    case Op::fptoui: return s.define(value, convert_to_integer(s, value, from));
    case Op::to_bfloat: return s.define(value, s.valu(v_cvt_pk_bf16_f32, {float_source(s, from), number(0)}));
    default:
      if (const Match fused = to == Type::b16 ? compute_into_half(s, value, false, Operand::undef()) : Match{})
        return s.define(value, *fused);
      COMBER_ASSERT((to == Type::b32) != (s.in[from].type == Type::b32));
      s.define(value, s.valu(ByWidth{v_cvt_f16_f32, s.in[from].type == Type::b16 ? v_cvt_f32_f16 : v_cvt_f32_f64,
                                     v_cvt_f64_f32}[to],
                             {float_source(s, from)}));
  }
}

}  // namespace comber::select

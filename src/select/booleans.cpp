// Comparisons, logic on lane masks, and selects.
#include <bit>

#include "select/lowering.h"

namespace comber::select {
namespace {

using enum Opcode;
using ir::IntPredicate;

// In the order of IntPredicate and FloatPredicate.
constexpr std::array scalar_comparisons{s_cmp_eq_u32, s_cmp_lg_u32, s_cmp_lt_u32, s_cmp_le_u32, s_cmp_gt_u32,
                                        s_cmp_ge_u32, s_cmp_lt_i32, s_cmp_le_i32, s_cmp_gt_i32, s_cmp_ge_i32};
constexpr std::array comparisons16{v_cmp_eq_u16, v_cmp_ne_u16, v_cmp_lt_u16, v_cmp_le_u16, v_cmp_gt_u16,
                                   v_cmp_ge_u16, v_cmp_lt_i16, v_cmp_le_i16, v_cmp_gt_i16, v_cmp_ge_i16};
constexpr std::array comparisons32{v_cmp_eq_u32, v_cmp_ne_u32, v_cmp_lt_u32, v_cmp_le_u32, v_cmp_gt_u32,
                                   v_cmp_ge_u32, v_cmp_lt_i32, v_cmp_le_i32, v_cmp_gt_i32, v_cmp_ge_i32};
constexpr std::array comparisons64{v_cmp_eq_u64, v_cmp_ne_u64, v_cmp_lt_u64, v_cmp_le_u64, v_cmp_gt_u64,
                                   v_cmp_ge_u64, v_cmp_lt_i64, v_cmp_le_i64, v_cmp_gt_i64, v_cmp_ge_i64};
constexpr std::array<ByWidth, 14> float_comparisons{{
    {v_cmp_eq_f16, v_cmp_eq_f32, v_cmp_eq_f64},
    {v_cmp_gt_f16, v_cmp_gt_f32, v_cmp_gt_f64},
    {v_cmp_ge_f16, v_cmp_ge_f32, v_cmp_ge_f64},
    {v_cmp_lt_f16, v_cmp_lt_f32, v_cmp_lt_f64},
    {v_cmp_le_f16, v_cmp_le_f32, v_cmp_le_f64},
    {v_cmp_lg_f16, v_cmp_lg_f32, v_cmp_lg_f64},
    {v_cmp_o_f16, v_cmp_o_f32, v_cmp_o_f64},
    {v_cmp_u_f16, v_cmp_u_f32, v_cmp_u_f64},
    {v_cmp_nlg_f16, v_cmp_nlg_f32, v_cmp_nlg_f64},
    {v_cmp_nle_f16, v_cmp_nle_f32, v_cmp_nle_f64},
    {v_cmp_nlt_f16, v_cmp_nlt_f32, v_cmp_nlt_f64},
    {v_cmp_nge_f16, v_cmp_nge_f32, v_cmp_nge_f64},
    {v_cmp_ngt_f16, v_cmp_ngt_f32, v_cmp_ngt_f64},
    {v_cmp_neq_f16, v_cmp_neq_f32, v_cmp_neq_f64},
}};

Operand all_lanes(const Selector& s, bool set) { return Operand::constant(set ? ~0U : 0, s.target.mask_dwords()); }
Operand choose_mask(Selector& s, Operand if_set, Operand if_clear) {
  return s.salu(s.by_wave(s_cselect_b32, s_cselect_b64), {if_set, if_clear});
}
bool is_scalar_comparison(const Selector& s, Value value) { return s.is(value, Op::icmp) && s.is_scalar(value); }
bool is_not(const Selector& s, Value value) { return s.is(value, Op::bit_xor) && s.is_constant(s.arg(value, 1), 1); }

/// `(x & single bit) == 0` and its inverse are one instruction.
bool test_bit(Selector& s, Value masked, IntPredicate predicate) {
  if (predicate > IntPredicate::ne || !s.foldable(masked, Op::bit_and) || !s.is(s.arg(masked, 1), Op::constant))
    return false;
  const uint32_t mask = s.in[s.arg(masked, 1)].aux;
  if (!std::has_single_bit(mask)) return false;
  s.salu(predicate == IntPredicate::eq ? s_bitcmp0_b32 : s_bitcmp1_b32,
         {s.get(s.arg(masked, 0)), number(std::countr_zero(mask))});
  return true;
}

void compare_scalars(Selector& s, Value value) {
  const Value a = s.arg(value, 0);
  const Value b = s.arg(value, 1);
  const auto predicate = static_cast<IntPredicate>(s.in[value].aux);
  if (s.in[a].type == Type::b64) {
    s.salu(predicate == IntPredicate::eq ? s_cmp_eq_u64 : s_cmp_lg_u64, {s.get(a), s.get(b)});
  } else if (!s.is_constant(b, 0) || !test_bit(s, a, predicate)) {
    s.salu(scalar_comparisons[s.in[value].aux], {s.get(a), s.get(b)});
  }
}

/// Whether no inactive lane has its bit set. A comparison clears them, in its own block.
bool is_within_exec(const Selector& s, Value value) {
  const bool compares = s.is(value, Op::icmp) || s.is(value, Op::fcmp) || s.is(value, Op::fclass);
  return compares && !s.is_scalar(value) && s.in[value].block == s.block() && s.part(value).is_value();
}

/// A select of floats takes negations and absolute values for free.
Operand choice_source(Selector& s, Value value, unsigned index) {
  const bool modified = s.in[value].type == Type::b32 && (s.is(value, Op::fneg) || s.is(value, Op::fabs));
  return modified ? float_source(s, value) : s.part(value, index);
}

void choose_masks(Selector& s, Value value, Value condition, Value a, Value b) {
  if (!s.in[condition].divergent()) {
    set_scc(s, condition);
    return s.define(value, choose_mask(s, s.get(a), s.get(b)));
  }
  const Operand taken = s.salu(s.by_wave(s_and_b32, s_and_b64), {s.get(a), s.get(condition)});
  const Operand rest = s.salu(s.by_wave(s_andn2_b32, s_andn2_b64), {s.get(b), s.get(condition)});
  s.define(value, s.salu(s.by_wave(s_or_b32, s_or_b64), {taken, rest}));
}

/// Extending the signs of two halves keeps their order, signed or not.
bool extends_low_half(const Selector& s, Value value) {
  return s.is(value, Op::sbfe) && s.is_constant(s.arg(value, 1), 0) && s.is_constant(s.arg(value, 2), 16) &&
         s.in[value].block == s.block();
}

}  // namespace

void set_scc(Selector& s, Value condition) {
  if (s.scc_holds == condition) return;
  if (is_scalar_comparison(s, condition)) {
    compare_scalars(s, condition);
  } else {
    s.salu(s.by_wave(s_and_b32, s_and_b64), {s.get(condition), s.exec()});
  }
  s.scc_holds = condition;
}

Operand mask_from_scc(Selector& s) { return choose_mask(s, all_lanes(s, true), all_lanes(s, false)); }

Operand active_mask(Selector& s, Value condition) {
  if (is_within_exec(s, condition) || s.is_constant(condition, 0)) return s.get(condition);
  if (s.is_constant(condition, 1)) return s.salu(s.by_wave(s_mov_b32, s_mov_b64), {s.exec()});
  return s.salu(s.by_wave(s_and_b32, s_and_b64), {s.get(condition), s.exec()});
}

void select_comparison(Selector& s, Value value) {
  const ir::Inst& inst = s.in[value];
  const Value a = s.arg(value, 0);
  const Value b = s.arg(value, 1);
  const Type type = s.in[a].type;
  if (is_scalar_comparison(s, value)) {
    set_scc(s, value);
    s.define(value, mask_from_scc(s));
  } else if (inst.op == Op::icmp && extends_low_half(s, a) && extends_low_half(s, b)) {
    s.define(value, s.valu(comparisons16[inst.aux], {s.get(s.arg(a, 0)), s.get(s.arg(b, 0))}));
  } else if (inst.op == Op::icmp) {
    s.define(value, s.valu((type == Type::b64 ? comparisons64 : comparisons32)[inst.aux], {s.get(a), s.get(b)}));
  } else if (inst.op == Op::fclass) {
    s.define(value,
             s.valu(ByWidth{v_cmp_class_f16, v_cmp_class_f32, v_cmp_class_f64}[type], {float_source(s, a), s.get(b)}));
  } else if (const auto predicate = static_cast<ir::FloatPredicate>(inst.aux);
             predicate == ir::FloatPredicate::never || predicate == ir::FloatPredicate::always) {
    s.define(value, all_lanes(s, predicate == ir::FloatPredicate::always));
  } else {
    s.define(value, s.valu(float_comparisons[inst.aux - 1][type], {float_source(s, a), float_source(s, b)}));
  }
}

void select_mask_logic(Selector& s, Value value) {
  const Op op = s.in[value].op;
  Value a = s.arg(value, 0);
  Value b = s.arg(value, 1);
  if (op == Op::bit_xor) return s.define(value, s.salu(s.by_wave(s_xor_b32, s_xor_b64), {s.get(a), s.get(b)}));
  const auto is_cheap = [&](Value side) {
    return is_not(s, side) || (is_scalar_comparison(s, side) && s.foldable(side, Op::icmp));
  };
  if (is_cheap(a) && !is_cheap(b)) std::swap(a, b);
  const bool is_and = op == Op::bit_and;
  if (is_not(s, b)) {
    s.define(value, s.salu(is_and ? s.by_wave(s_andn2_b32, s_andn2_b64) : s.by_wave(s_orn2_b32, s_orn2_b64),
                           {s.get(a), s.get(s.arg(b, 0))}));
  } else if (is_cheap(b)) {
    set_scc(s, b);
    s.define(value,
             is_and ? choose_mask(s, s.get(a), all_lanes(s, false)) : choose_mask(s, all_lanes(s, true), s.get(a)));
  } else {
    s.define(value,
             s.salu(is_and ? s.by_wave(s_and_b32, s_and_b64) : s.by_wave(s_or_b32, s_or_b64), {s.get(a), s.get(b)}));
  }
}

void select_choice(Selector& s, Value value) {
  Value condition = s.arg(value, 0);
  Value a = s.arg(value, 1);
  Value b = s.arg(value, 2);
  if (is_not(s, condition)) {
    condition = s.arg(condition, 0);
    std::swap(a, b);
  }
  const Type type = s.in[value].type;
  if (type == Type::b1) return choose_masks(s, value, condition, a, b);
  const unsigned count = ir::dwords(type);
  const bool scalar = s.is_scalar(value);
  if (!scalar && type == Type::b32 && s.is(a, Op::select) && s.is_scalar(condition)) {
    if (const auto read = match_indexed_read(s, value)) return s.define(value, *read);
  }
  if (scalar) set_scc(s, condition);
  if (scalar && count == 2 && s.part(a, 0) != s.part(b, 0) && s.part(a, 1) != s.part(b, 1)) {
    return s.define(value, s.salu(s_cselect_b64, {s.get(a), s.get(b)}));
  }
  std::array<Operand, 2> parts;
  for (unsigned i = 0; i < count; ++i) {
    if (s.part(a, i) == s.part(b, i)) {
      parts[i] = s.part(a, i);
    } else if (scalar) {
      parts[i] = s.salu(s_cselect_b32, {s.part(a, i), s.part(b, i)});
    } else {
      parts[i] = s.valu(v_cndmask_b32, {choice_source(s, b, i), choice_source(s, a, i), s.get(condition)});
    }
  }
  s.define_parts(value, std::span(parts.data(), count));
}

}  // namespace comber::select

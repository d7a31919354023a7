// Arithmetic on 64-bit integers.
#include "select/lowering.h"

namespace comber::select {
namespace {

using enum Opcode;

struct Pair {
  Operand low, high;
};

Pair halves(const Operand& run) { return {dword_of(run, 0), dword_of(run, 1)}; }
/// The upper half is the constant zero wherever known bits say so.
Pair halves(const Selector& s, Value value) {
  return {s.part(value, 0), s.fits_unsigned(value, 32) ? number(0) : s.part(value, 1)};
}
bool is_vector(const Selector& s, const Pair& pair) { return s.is_vector(pair.low) || s.is_vector(pair.high); }

Operand whole(Selector& s, const Pair& pair) {
  if (pair.low.is_constant() && is_number(pair.high, static_cast<int32_t>(pair.low.id) >> 31))
    return Operand::constant(pair.low.id, 2);
  return s.run({pair.low, pair.high}, is_vector(s, pair) ? Bank::vgpr : Bank::sgpr);
}

bool adds_in_one_instruction(const Selector& s, const Pair& a, const Pair& b) {
  return (is_vector(s, a) || is_vector(s, b)) && !is_number(a.low, 0) && !is_number(b.low, 0) &&
         (s.supports(v_add_nc_u64) || s.supports(v_lshl_add_u64));
}

Pair add_runs(Selector& s, const Operand& a, const Operand& b) {
  return halves(s.supports(v_add_nc_u64) ? s.valu(v_add_nc_u64, {a, b}) : s.valu(v_lshl_add_u64, {a, number(0), b}));
}

Pair add_pairs(Selector& s, const Pair& a, const Pair& b) {
  if (is_number(b.low, 0)) return {a.low, add(s, a.high, b.high)};
  if (is_number(a.low, 0)) return {b.low, add(s, a.high, b.high)};
  if (!is_vector(s, a) && !is_vector(s, b)) {
    if (s.supports(s_add_nc_u64) && a.high.is_value() && b.high.is_value())
      return halves(s.salu(s_add_nc_u64, {whole(s, a), whole(s, b)}));
    const Operand low = s.salu(s_add_u32, {a.low, b.low});
    return {low, s.salu(s_addc_u32, {a.high, b.high})};
  }
  if (adds_in_one_instruction(s, a, b)) {
    const Operand left = whole(s, a);
    return add_runs(s, left, whole(s, b));
  }
  const Operand low = s.valu(v_add_co_u32, {b.low, a.low});
  return {low, s.valu(v_addc_co_u32, {b.high, a.high, s.second_result()})};
}

Pair subtract_pairs(Selector& s, const Pair& a, const Pair& b) {
  if (!is_vector(s, a) && !is_vector(s, b)) {
    const Operand low = s.salu(s_sub_u32, {a.low, b.low});
    return {low, s.salu(s_subb_u32, {a.high, b.high})};
  }
  if (s.supports(v_sub_nc_u64)) return halves(s.valu(v_sub_nc_u64, {whole(s, a), whole(s, b)}));
  const Operand low = s.valu(v_sub_co_u32, {a.low, b.low});
  return {low, s.valu(v_subb_co_u32, {a.high, b.high, s.second_result()})};
}

Pair multiply_add32(Selector& s, bool is_signed, Operand a, Operand b, Operand addend) {
  if (s.supports(v_mad_nc_u64_u32))
    return halves(s.valu(is_signed ? v_mad_nc_i64_i32 : v_mad_nc_u64_u32, {a, b, addend}));
  return halves(s.valu(is_signed ? v_mad_i64_i32 : v_mad_u64_u32, {a, b, addend}));
}

/// `a * b + addend`; the addend is zero for a scalar product.
Pair multiply_add(Selector& s, Value a, Value b, Operand addend) {
  const Pair x = halves(s, a);
  const Pair y = halves(s, b);
  const bool is_signed =
      !(is_number(x.high, 0) && is_number(y.high, 0)) && s.fits_signed(a, 32) && s.fits_signed(b, 32);
  const auto multiply = [&](Operand p, Operand q) {
    if (is_signed || is_number(p, 0) || is_number(q, 0)) return number(0);
    return s.is_vector(p) || s.is_vector(q) ? s.valu(v_mul_lo_u32, {p, q}) : s.salu(s_mul_i32, {p, q});
  };
  Pair result;
  if (is_vector(s, x) || is_vector(s, y) || !is_number(addend, 0)) {
    result = multiply_add32(s, is_signed, x.low, y.low, addend);
  } else {
    result.low = s.salu(s_mul_i32, {x.low, y.low});
    result.high = s.salu(is_signed ? s_mul_hi_i32 : s_mul_hi_u32, {x.low, y.low});
  }
  const Operand first = multiply(x.low, y.high);
  const Operand second = multiply(x.high, y.low);
  if (s.is_vector(first) && s.is_vector(second)) return {result.low, s.valu(v_add3_u32, {result.high, first, second})};
  return {result.low, add(s, add(s, result.high, first), second)};
}

/// A small index is shifted before it is extended, but the adder can do that too.
std::optional<Pair> match_narrow_scaled_add(Selector& s, Value scaled, Value base) {
  if (!s.foldable(scaled, Op::zext) || !s.foldable(s.arg(scaled, 0), Op::shl)) return {};
  const Value index = s.arg(s.arg(scaled, 0), 0);
  const Operand amount = s.get(s.arg(s.arg(scaled, 0), 1));
  if (!amount.is_constant() || amount.id > 4 || !s.fits_unsigned(index, 32 - amount.id) ||
      s.facts.use_count(index) != 1)
    return {};
  return halves(s.valu(v_lshl_add_u64, {s.run({s.get(index), number(0)}, Bank::vgpr), amount, s.get(base)}));
}

/// `scaled + base` in one instruction, where `scaled` is a product, or an index shifted by a constant.
std::optional<Pair> match_scaled_add(Selector& s, Value scaled, Value base) {
  if (s.is_scalar(scaled)) return {};
  if (s.foldable(scaled, Op::mul)) return multiply_add(s, s.arg(scaled, 0), s.arg(scaled, 1), s.get(base));
  const bool shifted = s.is(scaled, Op::shl) &&
                       s.in.blocks[s.in[scaled].block].loop_header == s.in.blocks[s.block()].loop_header &&
                       s.is(s.arg(scaled, 1), Op::constant);
  const unsigned amount = shifted ? s.in[s.arg(scaled, 1)].aux & 63 : 0;
  const Value index = shifted ? s.arg(scaled, 0) : scaled;
  const bool has_shifted_add = amount <= 4 && s.supports(v_lshl_add_u64);
  if (has_shifted_add) {
    if (!shifted) return match_narrow_scaled_add(s, scaled, base);
    return halves(s.valu(v_lshl_add_u64, {s.get(index), number(amount), s.get(base)}));
  }
  // The multiplier takes four times as long as the adder, so it must save the extension and a carry chain.
  if (amount < 31 && s.facts.use_count(scaled) == 1 && (s.is(index, Op::sext) || (shifted && s.is(index, Op::zext))))
    return multiply_add32(s, s.is(index, Op::sext), s.part(index, 0), number(1U << amount), s.get(base));
  return {};
}

Pair select_add(Selector& s, Value a, Value b) {
  if (s.foldable(a, Op::mul)) std::swap(a, b);
  if (const auto result = match_scaled_add(s, b, a)) return *result;
  if (const auto result = match_scaled_add(s, a, b)) return *result;
  const Pair x{s.part(a, 0), s.part(a, 1)};
  const Pair y{s.part(b, 0), s.part(b, 1)};
  if (!adds_in_one_instruction(s, x, y)) return add_pairs(s, x, y);
  // A value remembers the run that its halves were gathered into.
  const Operand left = is_vector(s, x) ? s.vgpr(a) : whole(s, x);
  return add_runs(s, left, is_vector(s, y) ? s.vgpr(b) : whole(s, y));
}

Pair select_shift(Selector& s, Value value, Value a, Operand amount) {
  const Op op = s.in[value].op;
  const Pair x = halves(s, a);
  if (amount.is_constant()) {
    const unsigned bits = amount.id & 63;
    if (bits >= 32 && op == Op::shl) return {number(0), shift(s, op, x.low, number(bits - 32))};
    if (bits >= 32)
      return {shift(s, op, x.high, number(bits - 32)), op == Op::lshr ? number(0) : shift(s, op, x.high, number(31))};
    if (op == Op::shl ? s.fits_unsigned(value, 32) && is_number(x.high, 0) : is_number(x.high, 0)) {
      return {shift(s, op == Op::shl ? op : Op::lshr, x.low, number(bits)), number(0)};
    }
  }
  if (s.is_scalar(value))
    return halves(s.salu(op == Op::shl ? s_lshl_b64 : op == Op::lshr ? s_lshr_b64 : s_ashr_i64, {s.get(a), amount}));
  return halves(s.valu(op == Op::shl    ? v_lshlrev_b64
                       : op == Op::lshr ? v_lshrrev_b64
                                        : v_ashrrev_i64,
                       {amount, s.get(a)}));
}

Pair select_extreme(Selector& s, Value value, Value a, Value b) {
  const Op op = s.in[value].op;
  const auto pick = [&](Opcode smin, Opcode smax, Opcode umin, Opcode umax) {
    return op == Op::smin ? smin : op == Op::smax ? smax : op == Op::umin ? umin : umax;
  };
  if (!s.is_scalar(value) && s.supports(v_min_i64))
    return halves(s.valu(pick(v_min_i64, v_max_i64, v_min_u64, v_max_u64), {s.get(a), s.get(b)}));
  const Operand keep_a = s.valu(pick(v_cmp_lt_i64, v_cmp_gt_i64, v_cmp_lt_u64, v_cmp_gt_u64), {s.get(a), s.get(b)});
  if (s.is_scalar(value)) {
    s.salu(s.by_wave(s_and_b32, s_and_b64), {keep_a, s.exec()});
    return halves(s.salu(s_cselect_b64, {s.get(a), s.get(b)}));
  }
  const Operand low = s.valu(v_cndmask_b32, {s.part(b, 0), s.part(a, 0), keep_a});
  return {low, s.valu(v_cndmask_b32, {s.part(b, 1), s.part(a, 1), keep_a})};
}

Operand select_count(Selector& s, Value value, Value a) {
  const Op op = s.in[value].op;
  if (s.is_scalar(value))
    return s.salu(op == Op::popcount        ? s_bcnt1_i32_b64
                  : op == Op::leading_zeros ? s_flbit_i32_b64
                                            : s_ff1_i32_b64,
                  {s.get(a)});
  const Pair x = halves(s, a);
  if (op == Op::popcount) return s.valu(v_bcnt_u32_b32, {x.high, s.valu(v_bcnt_u32_b32, {x.low, number(0)})});
  // A half without a set bit gives all ones, which stays all ones under the `or` and loses the minimum.
  const bool leading = op == Op::leading_zeros;
  const Operand near = s.valu(leading ? v_ffbh_u32 : v_ffbl_b32, {leading ? x.high : x.low});
  const Operand far = s.valu(leading ? v_ffbh_u32 : v_ffbl_b32, {leading ? x.low : x.high});
  return s.valu(v_min_u32, {near, s.valu(v_or_b32, {number(32), far})});
}

Pair select_operation(Selector& s, Value value, Value a, Value b) {
  switch (s.in[value].op) {
    case Op::add: return select_add(s, a, b);
    case Op::sub: return subtract_pairs(s, halves(s, a), halves(s, b));
    case Op::mul: return multiply_add(s, a, b, Operand::constant(0, 2));
    case Op::shl:
    case Op::lshr:
    case Op::ashr: return select_shift(s, value, a, s.get(b));
    case Op::smin:
    case Op::smax:
    case Op::umin:
    case Op::umax: return select_extreme(s, value, a, b);
    default: COMBER_UNREACHABLE("a 64-bit operation was not expanded");
  }
}

}  // namespace

Operand add_constant64(Selector& s, Operand low, Operand high, int64_t addend) {
  const auto bits = static_cast<uint64_t>(addend);
  return whole(
      s, add_pairs(s, {low, high}, {number(static_cast<uint32_t>(bits)), number(static_cast<uint32_t>(bits >> 32))}));
}

void select_wide_integer(Selector& s, Value value) {
  if (s.in[value].type == Type::b32) return s.define(value, select_count(s, value, s.arg(value, 0)));
  COMBER_ASSERT(s.in[value].arg_count == 2);
  const Pair result = select_operation(s, value, s.arg(value, 0), s.arg(value, 1));
  s.define(value, result.low, result.high);
}

}  // namespace comber::select

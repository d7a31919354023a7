// Arithmetic on 32-bit integers.
#include <algorithm>
#include <bit>

#include "select/lowering.h"

namespace comber::select {
namespace {

using enum Opcode;
using Match = std::optional<Operand>;

/// `opcode(inner's two arguments, other)`.
Match fuse_inner(Selector& s, Opcode opcode, Value inner, Value other) {
  return s.fuse(opcode, s.get(s.arg(inner, 0)), s.get(s.arg(inner, 1)), s.get(other));
}

/// The first opcode if both factors are unsigned 24-bit numbers, the second if both are signed ones.
Opcode narrow_product(const Selector& s, Value product, Opcode if_unsigned, Opcode if_signed) {
  const Value a = s.arg(product, 0);
  const Value b = s.arg(product, 1);
  if (s.fits_unsigned(a, 24) && s.fits_unsigned(b, 24)) return if_unsigned;
  return s.fits_signed(a, 24) && s.fits_signed(b, 24) ? if_signed : invalid;
}

/// A factor of a 24-bit product. The instruction extends it by itself.
Operand narrow_factor(Selector& s, Value factor, bool is_signed) {
  const bool masked = !is_signed && s.is(factor, Op::bit_and) && s.is_constant(s.arg(factor, 1), 0xffffff);
  const bool field = s.is(factor, is_signed ? Op::sbfe : Op::ubfe) && s.is_constant(s.arg(factor, 1), 0) &&
                     s.is_constant(s.arg(factor, 2), 24);
  if (masked || field) return s.get(s.arg(factor, 0));
  const bool shifted_back = s.is(factor, is_signed ? Op::ashr : Op::lshr) && s.is_constant(s.arg(factor, 1), 8);
  const bool shifted = shifted_back && s.is(s.arg(factor, 0), Op::shl) && s.is_constant(s.arg(s.arg(factor, 0), 1), 8);
  return s.get(shifted ? s.arg(s.arg(factor, 0), 0) : factor);
}

/// An addition that its reader can do. An `or` of disjoint bits is one.
bool is_fusable_sum(const Selector& s, Value value) {
  return s.fusable(value, Op::add) || (s.fusable(value, Op::bit_or) && s.in[value].has(ir::Flag::nuw));
}

/// The b1 that `value` extends with `op`, if it does.
std::optional<Value> extended_flag(const Selector& s, Value value, Op op) {
  if (!s.foldable(value, op) || s.in[s.arg(value, 0)].type != Type::b1) return {};
  return s.arg(value, 0);
}

/// Whether a product's factor is a constant of two set bits, or one less than a power of two. Two additions and shifts
/// take half the time of the full multiplier.
bool has_simple_factor(const Selector& s, Value product) {
  const uint32_t factor = s.in[s.arg(product, 1)].aux;
  return s.is(s.arg(product, 1), Op::constant) && (std::popcount(factor) == 2 || std::has_single_bit(factor + 1));
}

Operand multiply_by_shifts(Selector& s, Operand x, uint32_t factor) {
  if (std::popcount(factor) != 2) return s.valu(v_sub_u32, {shift(s, Op::shl, x, number(std::countr_one(factor))), x});
  const unsigned low = std::countr_zero(factor);
  return shift(s, Op::shl, s.valu(v_lshl_add_u32, {x, number(std::bit_width(factor) - 1 - low), x}), number(low));
}

/// A remainder that fits 24 bits needs only that many of the quotient.
Match match_remainder(Selector& s, Value value) {
  const Value product = s.arg(value, 1);
  if (s.is_scalar(value) || !s.fits_signed(value, 24) || !s.foldable(product, Op::mul) || s.is_scalar(product) ||
      !s.is(s.arg(product, 1), Op::constant)) {
    return {};
  }
  const bool is_exact = s.fits_signed(s.arg(product, 0), 24) && s.fits_signed(s.arg(product, 1), 23);
  const Match low =
      s.fuse(v_mad_i32_i24, s.get(s.arg(product, 0)), number(0 - s.in[s.arg(product, 1)].aux), s.get(s.arg(value, 0)));
  return !low || is_exact ? low : s.valu(v_bfe_i32, {*low, number(0), number(24)});
}

Match match_multiply_add(Selector& s, Value product, Value addend) {
  if (!s.foldable(product, Op::mul) || s.is_scalar(product)) return {};
  if (const Opcode narrow = narrow_product(s, product, v_mad_u32_u24, v_mad_i32_i24); narrow != invalid) {
    const bool is_signed = narrow == v_mad_i32_i24;
    return s.fuse(narrow, narrow_factor(s, s.arg(product, 0), is_signed),
                  narrow_factor(s, s.arg(product, 1), is_signed), s.get(addend));
  }
  if (has_simple_factor(s, product)) return {};
  if (s.supports(v_mad_u32)) return fuse_inner(s, v_mad_u32, product, addend);
  const Operand a = s.get(s.arg(product, 0));
  const Operand b = s.get(s.arg(product, 1));
  const Operand c = s.get(addend);
  if (!s.fits_constant_bus({a, b, c}) || !s.is_vector(c) || s.facts.use_count(addend) != 1) return {};
  return dword_of(s.valu(v_mad_u64_u32, {a, b, s.run({c, Operand::undef()}, Bank::vgpr)}), 0);
}

/// A dot product takes a byte from a dword, scales it and adds to it, which is the address of a table's entry. Its
/// result may come late, so the dword must have other bytes to work on meanwhile.
Match match_scaled_byte(Selector& s, Value scaled, Operand addend) {
  if ((!s.is(scaled, Op::shl) && !s.is(scaled, Op::mul)) || !s.is(s.arg(scaled, 1), Op::constant)) return {};
  const Origin* byte = s.origin_if(s.get(s.arg(scaled, 0)), Origin::Kind::subword);
  if (byte == nullptr || byte->select > isa::Select::byte3 || byte->sign_extended || !byte->single_use ||
      !s.is_vector(byte->source))
    return {};
  Value dword = s.arg(scaled, 0);
  for (const Op step : {Op::bit_and, Op::lshr, Op::ubfe}) dword = s.is(dword, step) ? s.arg(dword, 0) : dword;
  const uint32_t constant = s.in[s.arg(scaled, 1)].aux;
  const uint32_t factor = s.is(scaled, Op::shl) ? 1U << (constant & 31) : constant;
  if (factor > 0xff || s.facts.use_count(dword) < 3) return {};
  const unsigned position = static_cast<unsigned>(byte->select) - static_cast<unsigned>(isa::Select::byte0);
  constexpr OperandMod plain = OperandMod::op_sel_hi;
  return s.fuse(v_dot4_u32_u8, with(byte->source, plain), with(number(factor << 8 * position), plain),
                with(addend, plain));
}

Match match_table_address(Selector& s, Value a, Value b) {
  return s.foldable(a, Op::shl) || s.foldable(a, Op::mul) ? match_scaled_byte(s, a, s.get(b)) : Match{};
}

Match match_shifted_add(Selector& s, Value a, Value b) {
  return s.foldable(a, Op::shl) && !s.is_scalar(a) ? fuse_inner(s, v_lshl_add_u32, a, b) : Match{};
}

Match match_vector_add(Selector& s, Value a, Value b) {
  if (s.foldable(a, Op::shl)) return fuse_inner(s, v_lshl_add_u32, a, b);
  if (is_fusable_sum(s, a)) return fuse_inner(s, v_add3_u32, a, b);
  if (s.fusable(a, Op::bit_xor)) return fuse_inner(s, v_xad_u32, a, b);
  if (s.foldable(a, Op::popcount) && s.in[s.arg(a, 0)].type == Type::b32)
    return s.valu(v_bcnt_u32_b32, {s.get(s.arg(a, 0)), s.get(b)});
  if (const auto flag = extended_flag(s, a, Op::zext))
    return s.valu(v_addc_co_u32, {number(0), s.get(b), s.get(*flag)});
  if (const auto flag = extended_flag(s, a, Op::sext))
    return s.valu(v_subbrev_co_u32, {number(0), s.get(b), s.get(*flag)});
  return {};
}

Match match_scalar_add(Selector& s, Value a, Value b) {
  constexpr std::array shifted_adds{s_lshl1_add_u32, s_lshl2_add_u32, s_lshl3_add_u32, s_lshl4_add_u32};
  if (s.foldable(a, Op::shl) && s.is(s.arg(a, 1), Op::constant) && s.in[s.arg(a, 1)].aux - 1 < shifted_adds.size()) {
    return s.salu(shifted_adds[s.in[s.arg(a, 1)].aux - 1], {s.get(s.arg(a, 0)), s.get(b)});
  }
  if (const auto flag = extended_flag(s, a, Op::zext)) {
    set_scc(s, *flag);
    return s.salu(s_addc_u32, {s.get(b), number(0)});
  }
  return {};
}

Operand select_add(Selector& s, Value value, Value a, Value b) {
  const bool scalar = s.is_scalar(value);
  for (const auto pattern :
       {match_table_address, match_multiply_add, match_shifted_add, scalar ? match_scalar_add : match_vector_add}) {
    if (const Match result = pattern(s, a, b)) return *result;
    if (const Match result = pattern(s, b, a)) return *result;
  }
  return add(s, s.get(a), s.get(b));
}

Operand select_shift(Selector& s, Value value, Value a, Value amount) {
  const Op op = s.in[value].op;
  if (op == Op::shl && !s.is_scalar(value) && is_fusable_sum(s, a)) {
    if (const Match result = fuse_inner(s, v_add_lshl_u32, a, amount)) return *result;
  }
  if (op == Op::shl && !isa::has_form(s.target, v_lshlrev_b32, isa::Form::sdwa)) {
    if (const Match result = match_scaled_byte(s, value, number(0))) return *result;
  }
  if (op == Op::shl && s.is(a, Op::zext) && s.in[s.arg(a, 0)].type == Type::b16 && s.is_constant(amount, 16))
    return shift(s, op, s.get(s.arg(a, 0)), number(16));
  if (op == Op::shl || !s.is(amount, Op::constant) || (s.in[amount].aux & 31) == 0)
    return shift(s, op, s.get(a), s.get(amount));
  const unsigned right = s.in[amount].aux & 31;
  const bool from_left = s.foldable(a, Op::shl) && s.is(s.arg(a, 1), Op::constant) && s.in[s.arg(a, 1)].aux <= right;
  const unsigned left = from_left ? s.in[s.arg(a, 1)].aux : 0;
  return bit_field(s, s.get(from_left ? s.arg(a, 0) : a), right - left, 32 - right, op == Op::ashr,
                   s.facts.use_count(value) == 1);
}

struct Extreme {
  Op op, opposite;
  Opcode scalar, vector, of_three, after_opposite, median;
  bool is_signed, is_minimum;
};
constexpr std::array<Extreme, 4> extremes{{
    {Op::smin, Op::smax, s_min_i32, v_min_i32, v_min3_i32, v_maxmin_i32, v_med3_i32, true, true},
    {Op::smax, Op::smin, s_max_i32, v_max_i32, v_max3_i32, v_minmax_i32, v_med3_i32, true, false},
    {Op::umin, Op::umax, s_min_u32, v_min_u32, v_min3_u32, v_maxmin_u32, v_med3_u32, false, true},
    {Op::umax, Op::umin, s_max_u32, v_max_u32, v_max3_u32, v_minmax_u32, v_med3_u32, false, false},
}};

Operand select_extreme(Selector& s, Value value, Value a, Value b) {
  const Extreme& kind =
      *std::find_if(extremes.begin(), extremes.end(), [&](const Extreme& e) { return s.is(value, e.op); });
  if (s.is_scalar(value)) return s.salu(kind.scalar, {s.get(a), s.get(b)});
  Match result;
  if (s.fusable(a, kind.op)) result = fuse_inner(s, kind.of_three, a, b);
  if (!result && s.fusable(b, kind.op)) result = fuse_inner(s, kind.of_three, b, a);
  if (!result && s.foldable(a, kind.opposite) && s.is(b, Op::constant) && s.is(s.arg(a, 1), Op::constant)) {
    const uint32_t bias = kind.is_signed ? 1U << 31 : 0;
    const bool inner_is_lower = (s.in[s.arg(a, 1)].aux ^ bias) <= (s.in[b].aux ^ bias);
    // Bounds that need a register are shared with the next clamp.
    if (inner_is_lower == kind.is_minimum)
      result = s.valu(kind.median, {s.get(s.arg(a, 0)), s.get(s.arg(a, 1)), s.get(b)});
  }
  // LLVM makes the upper bound unsigned once the lower one has removed the sign.
  if (!result && kind.op == Op::umin && s.foldable(a, Op::smax) && s.is(b, Op::constant) && s.fits_unsigned(b, 31) &&
      s.is(s.arg(a, 1), Op::constant) && s.in[s.arg(a, 1)].aux <= s.in[b].aux)
    result = s.valu(v_med3_i32, {s.get(s.arg(a, 0)), s.get(s.arg(a, 1)), s.get(b)});
  if (!result && s.fusable(a, kind.opposite)) result = fuse_inner(s, kind.after_opposite, a, b);
  if (!result && s.fusable(b, kind.opposite)) result = fuse_inner(s, kind.after_opposite, b, a);
  return result ? *result : s.valu(kind.vector, {s.get(b), s.get(a)});
}

Operand select_field(Selector& s, Value value) {
  const bool is_signed = s.is(value, Op::sbfe);
  const Operand source = s.get(s.arg(value, 0));
  const Operand offset = s.get(s.arg(value, 1));
  const Operand width = s.get(s.arg(value, 2));
  if (!offset.is_constant() || !width.is_constant())
    return s.valu(is_signed ? v_bfe_i32 : v_bfe_u32, {source, offset, width});
  if ((width.id & 31) == 0) return number(0);
  return bit_field(s, source, offset.id & 31, std::min(width.id & 31, 32 - (offset.id & 31)), is_signed,
                   s.facts.use_count(value) == 1);
}

Operand select_funnel_shift(Selector& s, Value value) {
  const Operand high = s.get(s.arg(value, 0));
  const Operand low = s.get(s.arg(value, 1));
  const Operand amount = s.get(s.arg(value, 2));
  if (!s.is_scalar(value)) return s.valu(v_alignbit_b32, {high, low, amount});
  return dword_of(s.salu(s_lshr_b64, {s.run({low, high}, Bank::sgpr), number(amount.id & 31)}), 0);
}

Operand select_saturating(Selector& s, Value value, Operand a, Operand b) {
  const Op op = s.in[value].op;
  if (s.is_scalar(value)) {
    const Operand wrapped = s.salu(op == Op::uadd_sat ? s_add_u32 : s_sub_u32, {a, b});
    return s.salu(s_cselect_b32, {number(op == Op::uadd_sat ? ~0U : 0), wrapped});
  }
  const Opcode opcode = op == Op::uadd_sat   ? v_add_u32
                        : op == Op::usub_sat ? v_sub_u32
                        : op == Op::sadd_sat ? v_add_i32
                                             : v_sub_i32;
  return s.valu(opcode, {a, b}, {.flags = isa::Flag::clamp});
}

Operand select_unary(Selector& s, Value value) {
  const Operand a = s.get(s.arg(value, 0));
  const bool scalar = s.is_scalar(value);
  switch (s.in[value].op) {
    case Op::iabs: return scalar ? s.salu(s_abs_i32, {a}) : s.valu(v_max_i32, {a, s.valu(v_sub_u32, {number(0), a})});
    case Op::bit_reverse: return scalar ? s.salu(s_brev_b32, {a}) : s.valu(v_bfrev_b32, {a});
    case Op::popcount: return scalar ? s.salu(s_bcnt1_i32_b32, {a}) : s.valu(v_bcnt_u32_b32, {a, number(0)});
    case Op::leading_zeros: return scalar ? s.salu(s_flbit_i32_b32, {a}) : s.valu(v_ffbh_u32, {a});
    case Op::trailing_zeros: return scalar ? s.salu(s_ff1_i32_b32, {a}) : s.valu(v_ffbl_b32, {a});
    default: COMBER_UNREACHABLE("not a unary integer operation");
  }
}

Operand select_operation(Selector& s, Value value) {
  if (s.in[value].arg_count == 1) return select_unary(s, value);
  const Value a = s.arg(value, 0);
  const Value b = s.arg(value, 1);
  const auto either = [&](Opcode scalar, Opcode vector) {
    return s.is_scalar(value) ? s.salu(scalar, {s.get(a), s.get(b)}) : s.valu(vector, {s.get(a), s.get(b)});
  };
  const auto product = [&](Opcode scalar, Opcode full, Opcode if_unsigned, Opcode if_signed) {
    const Opcode narrow = narrow_product(s, value, if_unsigned, if_signed);
    if (narrow == invalid || s.is_scalar(value)) return either(scalar, full);
    return s.valu(narrow, {narrow_factor(s, a, narrow == if_signed), narrow_factor(s, b, narrow == if_signed)});
  };
  switch (s.in[value].op) {
    case Op::add: return select_add(s, value, a, b);
    case Op::sub: {
      const Match remainder = match_remainder(s, value);
      return remainder ? *remainder : either(s_sub_i32, v_sub_u32);
    }
    case Op::mul:
      if (!s.is_scalar(value) && has_simple_factor(s, value) &&
          narrow_product(s, value, v_mul_u32_u24, v_mul_i32_i24) == invalid)
        return multiply_by_shifts(s, s.get(a), s.in[b].aux);
      return product(s_mul_i32, v_mul_lo_u32, v_mul_u32_u24, v_mul_i32_i24);
    case Op::umul_high: return product(s_mul_hi_u32, v_mul_hi_u32, v_mul_hi_u32_u24, invalid);
    case Op::smul_high: return either(s_mul_hi_i32, v_mul_hi_i32);
    case Op::shl:
    case Op::lshr:
    case Op::ashr: return select_shift(s, value, a, b);
    case Op::smin:
    case Op::smax:
    case Op::umin:
    case Op::umax: return select_extreme(s, value, a, b);
    case Op::ubfe:
    case Op::sbfe: return select_field(s, value);
    case Op::fshr: return select_funnel_shift(s, value);
    case Op::perm: return s.valu(v_perm_b32, {s.get(a), s.get(b), s.get(s.arg(value, 2))});
    default: return select_saturating(s, value, s.get(a), s.get(b));
  }
}

}  // namespace

Operand add(Selector& s, Operand a, Operand b) {
  if (a.is_constant()) std::swap(a, b);
  if (a.is_constant()) return number(a.id + b.id);
  if (is_number(b, 0)) return a;
  return s.is_vector(a) || s.is_vector(b) ? s.valu(v_add_u32, {b, a}) : s.salu(s_add_i32, {a, b});
}

void select_integer(Selector& s, Value value) { s.define(value, select_operation(s, value)); }

}  // namespace comber::select

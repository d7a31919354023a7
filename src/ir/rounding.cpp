#include "ir/rounding.h"

#include <cmath>

#include "ir/mode_register.h"
#include "support/bits.h"

namespace comber::ir {
namespace {

/// How many significant bits a half, a float or a double has.
unsigned precision(Type type) { return type == Type::b16 ? 11 : type == Type::b32 ? 24 : 53; }

/// Of the two floats around an exact number, the odd one, given either. `grew` says that it is the outer one.
Value odd_neighbour(Builder& b, Value rounded, Value grew, Value is_inexact) {
  const Value truncated = b.sub(rounded, b.zext(Type::b32, grew));
  return b.bit_or(truncated, b.zext(Type::b32, is_inexact));
}

}  // namespace

Value round_to_odd_float(Builder& b, Value x, Flag flags) {
  const Value rounded = b.convert(Op::fconvert, Type::b32, x, flags);
  const Value back = b.convert(Op::fconvert, Type::b64, rounded, flags);
  const Value size = b.unary(Op::fabs, x);
  const Value grew = b.fcmp(FloatPredicate::ogt, b.unary(Op::fabs, back), size, flags);
  return odd_neighbour(b, rounded, grew, b.fcmp(FloatPredicate::one, back, x, flags));
}

Value round_bits_to_bfloat(Builder& b, Value x, Value direction, Flag flags) {
  constexpr auto nearest = static_cast<uint32_t>(Direction::nearest);
  const Value is_odd = b.ternary(Op::ubfe, x, b.b32(16), b.b32(1));
  Value rounded = b.add_imm(b.add(x, is_odd), 0x7fff);
  if (b.constant_bits(direction) != nearest) {
    // Downward follows upward, so the sign bit steps to the direction that leads away from zero.
    const Value outward = b.add_imm(b.lshr_imm(x, 31), static_cast<uint32_t>(Direction::upward));
    const Value grows = b.icmp(IntPredicate::eq, direction, outward);
    const Value directed = b.select(grows, b.add_imm(x, 0xffff), x);
    rounded = b.select(b.icmp_imm(IntPredicate::eq, direction, nearest), rounded, directed);
  }
  const Value result = b.select(b.fcmp(FloatPredicate::ord, x, x, flags), rounded, b.b32(0x7fc00000));
  return b.trunc16(b.lshr_imm(result, 16));
}

Value fma_to_odd(Builder& b, Value x, Value y, Value z, Flag flags) {
  constexpr uint32_t finite_and_not_zero = 0x198;
  const Value sum = b.ternary(Op::fma, x, y, z, flags);
  // Taking the sum from the larger term first gives the error exactly. The other order gives zero, or the same sign.
  const Value by_addend = b.ternary(Op::fma, x, y, b.binary(Op::fsub, z, sum, flags), flags);
  const Value by_product = b.binary(Op::fadd, b.ternary(Op::fma, x, y, b.unary(Op::fneg, sum), flags), z, flags);
  const Value error = b.binary(Op::fadd, by_addend, by_product, flags);
  const Value is_inexact = b.op(Op::fclass, Type::b1, {error, b.b32(finite_and_not_zero)});
  const Value signs_differ = b.icmp_imm(IntPredicate::slt, b.bit_xor(error, sum), 0);
  return odd_neighbour(b, sum, b.bit_and(is_inexact, signs_differ), is_inexact);
}

Value round_integer_to_odd(Builder& b, Value x, bool is_signed) {
  const unsigned kept = precision(b.type(x));
  const uint64_t dropped = low_mask(bit_width(b.type(x)) - kept);
  const Value shifted = is_signed ? b.add_imm(x, uint64_t{1} << kept) : x;
  const Value is_exact = b.icmp_imm(IntPredicate::ult, shifted, uint64_t{is_signed ? 2U : 1U} << kept);
  const Value sticky = b.add_imm(b.and_imm(x, dropped), dropped);
  return b.select(is_exact, x, b.and_imm(b.bit_or(x, sticky), ~dropped));
}

Value round_in_mode(Builder& b, Value x, Flag flags) {
  // From this number on, there are no bits after the point.
  const Value large = b.real(b.type(x), std::ldexp(1.0, static_cast<int>(precision(b.type(x))) - 1));
  const Value offset = b.binary(Op::copysign, large, x);
  const Value whole = b.binary(Op::fsub, b.binary(Op::fadd, x, offset, flags), offset, flags);
  const Value is_whole = b.fcmp(FloatPredicate::oge, b.unary(Op::fabs, x), large, flags);
  return b.select(is_whole, x, b.binary(Op::copysign, whole, x));
}

}  // namespace comber::ir

#include "import/lower/power.h"

#include <array>
#include <limits>
#include <numbers>

#include "import/lower/structured.h"

namespace comber::import {
namespace {

using ir::Builder;
using ir::Flag;
using ir::FloatPredicate;
using ir::IntPredicate;
using ir::Op;
using ir::Type;
using ir::Value;

// Masks for `fclass`.
constexpr uint32_t negative_and_finite = 0x018;
constexpr uint32_t positive_and_finite = 0x180;

/// The base-2 logarithm of a float, as a double with 34 good bits.
Value wide_logarithm(Builder& b, Value x, Flag flags) {
  const auto real = [&](double number) { return b.real(Type::b64, number); };
  const Value wide = b.convert(Op::fconvert, Type::b64, x, flags);
  // x is m * 2^power, with m within a factor of sqrt(2) of one.
  const Value halved = b.binary(Op::fmul, wide, real(std::numbers::sqrt2 / 2), flags);
  const Value power = b.convert(Op::frexp_exponent, Type::b32, halved, flags);
  const Value m = b.binary(Op::ldexp, wide, b.neg(power), flags);
  // ln m is 2 (z + z^3 / 3 + z^5 / 5 + ...), for z = (m - 1) / (m + 1).
  const Value above = b.binary(Op::fsub, m, real(1), flags);
  const Value z = b.binary(Op::fdiv, above, b.binary(Op::fadd, m, real(1), flags), flags | Flag::approximate);
  const Value square = b.binary(Op::fmul, z, z, flags);
  constexpr int last_term = 11;
  Value series = real(2 * std::numbers::log2e / last_term);
  for (int term = last_term - 2; term > 0; term -= 2)
    series = b.ternary(Op::fma, series, square, real(2 * std::numbers::log2e / term), flags);
  const Value ordinary = b.ternary(Op::fma, series, z, b.convert(Op::sitofp, Type::b64, power, flags), flags);
  const Value special = b.convert(Op::fconvert, Type::b64, b.unary(Op::hw_log2, x, flags), flags);
  return b.select(b.op(Op::fclass, Type::b1, {wide, b.b32(positive_and_finite)}), ordinary, special);
}

/// Two to the power of a double, as a float.
Value narrow_exponential(Builder& b, Value x, Flag flags) {
  const Value whole = b.unary(Op::round_even, x, flags);
  const Value fraction = b.convert(Op::fconvert, Type::b32, b.binary(Op::fsub, x, whole, flags), flags);
  // An infinite x leaves a NaN in the fraction; once that is gone, the saturated power decides.
  const Value bounded = b.binary(Op::fmax, fraction, b.real(Type::b32, -1), flags);
  const Value power = b.convert(Op::fptosi, Type::b32, whole, flags);
  const Value result = b.binary(Op::ldexp, b.unary(Op::hw_exp2, bounded, flags), power, flags);
  return b.select(b.fcmp(FloatPredicate::ord, x, x, flags), result, fraction);
}

Value positive_power(Builder& b, Value base, Value exponent, bool is_precise, Flag flags) {
  if (!is_precise) return b.unary(Op::exp2, b.binary(Op::fmul, b.unary(Op::log2, base, flags), exponent, flags), flags);
  const Value logarithm = wide_logarithm(b, base, flags);
  const Value product = b.binary(Op::fmul, logarithm, b.convert(Op::fconvert, Type::b64, exponent, flags), flags);
  return narrow_exponential(b, product, flags);
}

}  // namespace

Value real_power(Builder& b, Value base, Value exponent, bool is_precise, Flag flags) {
  const bool is_finite = has_any(flags, Flag::no_nans) && has_any(flags, Flag::no_infinities);
  // Steps may be infinite or NaN where the operands and the result are not.
  flags &= Flag::reads_mode | Flag::may_raise | Flag::approximate;
  const auto equal = [&](Value x, Value y) { return b.fcmp(FloatPredicate::oeq, x, y, flags); };
  const auto is_whole = [&](Value x) { return equal(b.unary(Op::ftrunc, x, flags), x); };
  const Value one = b.real(Type::b32, 1);
  const Value size = b.unary(Op::fabs, base);
  const Value has_unit_base = is_finite && !is_precise ? b.b1(false) : equal(size, one);
  const Value is_one = b.bit_or(has_unit_base, equal(exponent, b.b32(0)));
  const Value magnitude = b.select(is_one, one, positive_power(b, size, exponent, is_precise, flags));

  // A negative base has a result only if the exponent is whole.
  const Value is_integer = is_whole(exponent);
  const Value is_even = is_whole(b.binary(Op::fmul, exponent, b.real(Type::b32, 0.5), flags));
  const Value is_odd = b.bit_and(is_integer, b.bit_not(is_even));
  const Value result = b.select(is_odd, b.binary(Op::copysign, magnitude, base), magnitude);
  if (is_finite) return result;
  // The comparison leaves out a denormal that is read as zero.
  const Value is_below_zero = b.fcmp(FloatPredicate::olt, base, b.b32(0), flags);
  const Value is_negative = b.bit_and(is_below_zero, b.op(Op::fclass, Type::b1, {base, b.b32(negative_and_finite)}));
  return b.select(b.bit_and(is_negative, b.bit_not(is_integer)),
                  b.real(Type::b32, std::numeric_limits<double>::quiet_NaN()), result);
}

Value integer_power(Builder& b, Value base, Value exponent, Flag flags) {
  exponent = b.freeze(exponent);  // The loop branches on it.
  const Value one = b.real(b.type(base), 1);
  std::array state{one, base, b.unary(Op::iabs, exponent)};
  const auto step = [&](std::span<const Value> now) {
    const Value odd = b.icmp_imm(IntPredicate::ne, b.and_imm(now[2], 1), 0);
    state = {b.select(odd, b.binary(Op::fmul, now[0], now[1], flags), now[0]),
             b.binary(Op::fmul, now[1], now[1], flags), b.lshr_imm(now[2], 1)};
  };
  while (b.constant_bits(state[2]).value_or(0) != 0) step(state);
  if (!b.constant_bits(state[2])) {
    DoLoop loop(b, state);
    step(loop.variables());
    loop.repeat_while(b.icmp_imm(IntPredicate::ne, state[2], 0), state);
  }
  const Value inverse = b.binary(Op::fdiv, one, state[0], flags);
  return b.select(b.icmp_imm(IntPredicate::slt, exponent, 0), inverse, state[0]);
}

}  // namespace comber::import

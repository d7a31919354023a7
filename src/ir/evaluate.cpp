#include "ir/evaluate.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "ir/known_bits.h"

namespace comber::ir {
namespace {

double half_to_real(uint64_t bits) {
  const int exponent = static_cast<int>(bits >> 10 & 31);
  const uint64_t fraction = bits & 0x3ff;
  const uint64_t sign = (bits >> 15 & 1) << 63;
  if (exponent == 31) return std::bit_cast<double>(sign | uint64_t{0x7ff} << 52 | fraction << 42);
  const double size = std::ldexp(static_cast<double>(exponent == 0 ? fraction * 2 : fraction + 0x400), exponent - 25);
  return sign != 0 ? -size : size;
}

uint64_t half_from_real(double value) {
  const uint64_t sign = std::signbit(value) ? 0x8000 : 0;
  if (std::isnan(value)) return sign | 0x7e00 | (std::bit_cast<uint64_t>(value) >> 42 & 0x3ff);
  const double size = std::fabs(value);
  if (size >= 65520) return sign | 0x7c00;
  const int exponent = size == 0 ? -14 : std::max(std::ilogb(size), -14);
  const auto units = static_cast<uint64_t>(std::nearbyint(std::ldexp(size, 10 - exponent)));
  return sign | ((static_cast<uint64_t>(exponent + 14) << 10) + units);
}

using Result = std::optional<uint64_t>;
using Wide = __int128;

uint64_t clamp_signed(Wide value, unsigned width) {
  const Wide most = low_mask(width - 1);
  return static_cast<uint64_t>(std::clamp(value, -most - 1, most));
}

uint64_t permute(uint64_t source, uint64_t selector) {
  uint64_t result = 0;
  for (unsigned shift = 0; shift < 32; shift += 8) {
    const unsigned pick = selector >> shift & 0xff;
    uint64_t byte = pick > 12 ? 0xff : 0;
    if (pick < 8) byte = source >> pick * 8 & 0xff;
    if (pick >= 8 && pick < 12) byte = (source >> ((pick - 8) * 16 + 15) & 1) * 0xff;
    result |= byte << shift;
  }
  return result;
}

Result evaluate_integer(const Calculation& c) {
  const unsigned width = bit_width(c.arg_type);
  const auto [a, b, third] = c.args;
  const int64_t sa = sign_extend(a, width);
  const int64_t sb = sign_extend(b, width);
  const unsigned amount = b & (width - 1);
  if (c.op >= Op::udiv && c.op <= Op::srem && b == 0) return std::nullopt;
  switch (c.op) {
    case Op::select: return a != 0 ? b : third;
    case Op::concat: return a | b << 32;
    case Op::extract: return a >> c.aux * 32;
    case Op::pack16: return a | b << 16;
    case Op::trunc16:
    case Op::zext: return a;
    case Op::sext: return sa;
    case Op::add: return a + b;
    case Op::sub: return a - b;
    case Op::mul: return a * b;
    case Op::bit_and: return a & b;
    case Op::bit_or: return a | b;
    case Op::bit_xor: return a ^ b;
    case Op::shl: return a << amount;
    case Op::lshr: return a >> amount;
    case Op::ashr: return sa >> amount;
    case Op::smin: return std::min(sa, sb);
    case Op::smax: return std::max(sa, sb);
    case Op::umin: return std::min(a, b);
    case Op::umax: return std::max(a, b);
    case Op::umul_high: return static_cast<unsigned __int128>(a) * b >> width;
    case Op::smul_high: return Wide{sa} * sb >> width;
    case Op::udiv: return a / b;
    case Op::urem: return a % b;
    case Op::sdiv: return Wide{sa} / sb;
    case Op::srem: return Wide{sa} % sb;
    case Op::uadd_sat: return std::min<Wide>(Wide{a} + b, low_mask(width));
    case Op::usub_sat: return a > b ? a - b : 0;
    case Op::sadd_sat: return clamp_signed(Wide{sa} + sb, width);
    case Op::ssub_sat: return clamp_signed(Wide{sa} - sb, width);
    case Op::iabs: return sa < 0 ? 0 - a : a;
    case Op::fshr: return (a << 32 | b) >> (third & 31);
    case Op::ubfe: return a >> amount & low_mask(third & 31);
    case Op::sbfe: return (third & 31) == 0 ? 0 : sign_extend(sa >> amount, third & 31);
    case Op::perm: return permute(a << 32 | b, third);
    case Op::bit_reverse: {
      uint64_t reversed = 0;
      for (unsigned i = 0; i < width; ++i) reversed = reversed << 1 | (a >> i & 1);
      return reversed;
    }
    case Op::popcount: return std::popcount(a);
    case Op::leading_zeros: return a == 0 ? ~uint64_t{0} : width - std::bit_width(a);
    case Op::trailing_zeros: return a == 0 ? ~uint64_t{0} : std::countr_zero(a);
    case Op::icmp: return compare(static_cast<IntPredicate>(c.aux), a, b, width) ? 1 : 0;
    default: return std::nullopt;
  }
}

/// Orders -0 below +0, as the hardware does.
double extreme(double a, double b, bool larger) {
  if (std::isnan(a) || std::isnan(b)) return std::isnan(a) ? b : a;
  return (a == b ? std::signbit(a) : a < b) == larger ? b : a;
}

unsigned float_class(Type type, uint64_t bits) {
  const double value = to_real(type, bits);
  const unsigned fraction_bits = type == Type::b16 ? 10 : type == Type::b32 ? 23 : 52;
  if (std::isnan(value)) return bits >> (fraction_bits - 1) & 1;
  const bool is_normal = (bits & low_mask(bit_width(type) - 1)) >> fraction_bits != 0;
  const unsigned size = std::isinf(value) ? 3 : is_normal ? 2 : value != 0 ? 1 : 0;
  return std::signbit(value) ? 5 - size : 6 + size;
}

uint64_t to_integer(double value, unsigned width, bool is_signed) {
  if (std::isnan(value)) return 0;
  const auto whole = static_cast<Wide>(std::clamp(value, -0x1p65, 0x1p65));
  return is_signed ? clamp_signed(whole, width) : static_cast<uint64_t>(std::clamp<Wide>(whole, 0, low_mask(width)));
}

template <typename Integer>
uint64_t from_integer(Type type, Integer value) {
  return from_real(type, type == Type::b32 ? static_cast<float>(value) : static_cast<double>(value));
}

/// A double holds enough bits to round a half or a float twice, except after an fma of floats.
std::optional<double> evaluate_real(const Calculation& c) {
  const double a = to_real(c.arg_type, c.args[0]);
  const double b = to_real(c.arg_type, c.args[1]);
  const double addend = to_real(c.arg_type, c.args[2]);
  int exponent = 0;
  switch (c.op) {
    case Op::fadd: return a + b;
    case Op::fsub: return a - b;
    case Op::fmul: return a * b;
    case Op::fdiv: return a / b;
    case Op::frem: return std::fmod(a, b);
    case Op::fma:
      if (c.type != Type::b32) return std::fma(a, b, addend);
      return std::fma(static_cast<float>(a), static_cast<float>(b), static_cast<float>(addend));
    case Op::fmin:
    case Op::fmax: return extreme(a, b, c.op == Op::fmax);
    case Op::fminimum:
    case Op::fmaximum: return std::isunordered(a, b) ? a + b : extreme(a, b, c.op == Op::fmaximum);
    case Op::fcanonicalize:
    case Op::fconvert: return a;
    case Op::floor: return std::floor(a);
    case Op::ceil: return std::ceil(a);
    case Op::ftrunc: return std::trunc(a);
    case Op::round_even: return std::nearbyint(a);
    case Op::round_away: return std::round(a);
    case Op::ldexp: return std::ldexp(a, static_cast<int32_t>(c.args[1]));
    case Op::frexp_mantissa: return std::frexp(a, &exponent);
    case Op::fsqrt:
    case Op::hw_sqrt: return std::sqrt(a);
    case Op::hw_rcp: return 1 / a;
    default: return std::nullopt;
  }
}

Result evaluate_float(const Calculation& c) {
  const unsigned width = bit_width(c.arg_type);
  const uint64_t sign = uint64_t{1} << (width - 1);
  const uint64_t bits = c.args[0];
  const double a = to_real(c.arg_type, bits);
  switch (c.op) {
    case Op::fneg: return bits ^ sign;
    case Op::pk_fneg: return bits ^ sign ^ sign >> width / 2;
    case Op::fabs: return bits & ~sign;
    case Op::copysign: return (bits & ~sign) | (c.args[1] & sign);
    case Op::frexp_exponent: return std::isfinite(a) && a != 0 ? std::ilogb(a) + 1 : 0;
    case Op::fcmp: {
      const double b = to_real(c.arg_type, c.args[1]);
      return c.aux >> (a == b ? 0 : a > b ? 1 : a < b ? 2 : 3) & 1;
    }
    case Op::fclass: return c.args[1] >> float_class(c.arg_type, bits) & 1;
    case Op::sitofp: return from_integer(c.type, sign_extend(bits, width));
    case Op::uitofp: return from_integer(c.type, bits);
    case Op::fptosi:
    case Op::fptoui: return to_integer(a, bit_width(c.type), c.op == Op::fptosi);
    case Op::to_bfloat: return std::isnan(a) ? 0x7fc0 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
    default: {
      const std::optional<double> value = evaluate_real(c);
      return value ? Result(from_real(c.type, *value)) : std::nullopt;
    }
  }
}

}  // namespace

std::optional<uint64_t> evaluate(const Calculation& calculation) {
  const Result result = calculation.op < Op::fadd ? evaluate_integer(calculation) : evaluate_float(calculation);
  return result ? Result(*result & type_mask(calculation.type)) : std::nullopt;
}

bool compare(IntPredicate predicate, uint64_t a, uint64_t b, unsigned width) {
  const int64_t sa = sign_extend(a, width);
  const int64_t sb = sign_extend(b, width);
  const std::array results{a == b, a != b, a<b, a <= b, a> b, a >= b, sa<sb, sa <= sb, sa> sb, sa >= sb};
  return results[static_cast<unsigned>(predicate)];
}

double to_real(Type type, uint64_t bits) {
  if (type == Type::b16) return half_to_real(bits);
  return type == Type::b32 ? std::bit_cast<float>(static_cast<uint32_t>(bits)) : std::bit_cast<double>(bits);
}

uint64_t from_real(Type type, double value) {
  if (type == Type::b16) return half_from_real(value);
  return type == Type::b32 ? std::bit_cast<uint32_t>(static_cast<float>(value)) : std::bit_cast<uint64_t>(value);
}

}  // namespace comber::ir

#include "ir/evaluate.h"

#include <algorithm>
#include <bit>
#include <cmath>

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

}  // namespace

double to_real(Type type, uint64_t bits) {
  if (type == Type::b16) return half_to_real(bits);
  return type == Type::b32 ? std::bit_cast<float>(static_cast<uint32_t>(bits)) : std::bit_cast<double>(bits);
}

uint64_t from_real(Type type, double value) {
  if (type == Type::b16) return half_from_real(value);
  return type == Type::b32 ? std::bit_cast<uint32_t>(static_cast<float>(value)) : std::bit_cast<uint64_t>(value);
}

}  // namespace comber::ir

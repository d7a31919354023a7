#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

// Floating-point helpers that several families of instructions share.
namespace comber::emu {

template <typename Float>
using BitsOf = std::conditional_t<sizeof(Float) == 4, uint32_t, uint64_t>;
template <typename Float>
inline constexpr int fraction_bits = std::numeric_limits<Float>::digits - 1;
template <typename Float>
inline constexpr BitsOf<Float> quiet_bit = BitsOf<Float>{1} << (fraction_bits<Float> - 1);

template <typename Float>
bool is_signalling(Float value) {
  return std::isnan(value) && (std::bit_cast<BitsOf<Float>>(value) & quiet_bit<Float>) == 0;
}

/// `nan` must be a NaN.
template <typename Float>
Float quieted(Float nan) {
  return std::bit_cast<Float>(std::bit_cast<BitsOf<Float>>(nan) | quiet_bit<Float>);
}

/// The exponent field.
template <typename Float>
int biased_exponent(Float value) {
  return static_cast<int>(std::bit_cast<BitsOf<Float>>(std::abs(value)) >> fraction_bits<Float>);
}

/// The smaller or the larger number, with -0 below +0. A NaN loses to a number, unless it signals in IEEE mode.
template <typename Float>
Float pick_number(Float a, Float b, bool larger, bool ieee) {
  if (std::isunordered(a, b)) {
    if (ieee && (is_signalling(a) || is_signalling(b))) return quieted(is_signalling(a) ? a : b);
    return !std::isnan(a) ? a : std::isnan(b) ? quieted(a) : b;
  }
  return (a == b ? std::signbit(a) : a < b) == larger ? b : a;
}

/// Truncates and saturates; NaN gives zero.
template <typename Integer>
Integer to_integer(double value) {
  constexpr double least = std::numeric_limits<Integer>::min();
  constexpr double most = std::numeric_limits<Integer>::max();
  return std::isnan(value) ? 0 : static_cast<Integer>(value < least ? least : value > most ? most : value);
}

/// To the nearest whole number, ties to even, whatever the host's rounding mode. Each step is exact, which the
/// addition that compilers write for `std::round` is not.
template <typename Float>
Float round_to_even(Float value) {
  const Float whole = std::trunc(value);
  const Float rest = std::abs(value - whole);
  const bool is_odd = std::trunc(whole / 2) * 2 != whole;
  return rest > Float{0.5} || (rest == Float{0.5} && is_odd) ? whole + std::copysign(Float{1}, value) : whole;
}

}  // namespace comber::emu

#include "emu/float_formats.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "emu/vectorise.h"
#include "support/bits.h"

namespace comber::emu {
namespace {

using Specials = FloatFormat::Specials;
constexpr unsigned double_fraction = 52;
constexpr int double_bias = 1023;

double power_of_two(int exponent) {
  return std::bit_cast<double>(static_cast<uint64_t>(exponent + double_bias) << double_fraction);
}

uint32_t sign_bit(const FloatFormat& format) { return 1U << (format.bits() - 1); }
uint32_t top_exponent(const FloatFormat& format) { return low_mask(format.exponent_bits) << format.fraction_bits; }

uint32_t largest_finite(const FloatFormat& format) {
  if (format.specials == Specials::ieee) return top_exponent(format) - 1;
  return sign_bit(format) - (format.specials == Specials::nan_at_top ? 2 : 1);
}

/// Infinity, or what stands in for it.
uint32_t beyond_finite(const FloatFormat& format, uint32_t sign) {
  if (format.specials == Specials::nan_at_minus_zero) return sign_bit(format);
  return sign | (largest_finite(format) + (format.specials == Specials::none ? 0 : 1));
}

/// Has no branches, so that it vectorises.
[[gnu::always_inline]] inline void decode_many(FloatFormat format, std::span<const uint32_t> codes, uint32_t* upper) {
  constexpr unsigned upper_fraction = double_fraction - 32;
  const uint32_t sign = sign_bit(format);
  const uint32_t largest = largest_finite(format);
  const uint32_t fractions = low_mask(format.fraction_bits);
  const unsigned shift = upper_fraction - format.fraction_bits;
  const uint32_t rebias = (double_bias - format.bias) << upper_fraction;
  // A denormal is an integer times a power of two, and conversion to float normalises that integer.
  const uint32_t denormal_rebias = (double_bias - f32_format.bias + 1 - format.bias - format.fraction_bits)
                                   << upper_fraction;
  const uint32_t minus_zero = format.specials == Specials::nan_at_minus_zero ? 0x7ff80000 : 0x80000000;
  for (size_t index = 0; index < codes.size(); ++index) {
    const uint32_t magnitude = codes[index] & (sign - 1);
    const bool negative = (codes[index] & sign) != 0;
    const uint32_t denormal = std::bit_cast<uint32_t>(static_cast<float>(static_cast<int32_t>(magnitude))) >> 3;
    uint32_t bits = magnitude > fractions ? (magnitude << shift) + rebias : denormal + denormal_rebias;
    bits = magnitude > largest ? 0x7ff00000 | (magnitude & fractions) << shift : bits;
    upper[index] = magnitude == 0 ? (negative ? minus_zero : 0) : bits | (negative ? 0x80000000 : 0);
  }
}

}  // namespace

void FloatFormat::decode_upper(std::span<const uint32_t> codes, uint32_t* upper) const {
  with_wide_vectors([&] { decode_many(*this, codes, upper); });
}

double FloatFormat::decode(uint32_t code) const {
  const uint32_t magnitude = code & (sign_bit(*this) - 1);
  const bool negative = (code & sign_bit(*this)) != 0;
  const uint64_t fraction = magnitude & low_mask(fraction_bits);
  if (magnitude > largest_finite(*this)) {
    return std::bit_cast<double>(uint64_t{negative} << 63 | uint64_t{0x7ff} << double_fraction |
                                 fraction << (double_fraction - fraction_bits));
  }
  if (specials == Specials::nan_at_minus_zero && negative && magnitude == 0) {
    return std::numeric_limits<double>::quiet_NaN();
  }
  const int exponent = static_cast<int>(magnitude >> fraction_bits);
  const auto significand = static_cast<int32_t>(exponent == 0 ? fraction : fraction | 1U << fraction_bits);
  const double value = significand * power_of_two(std::max(exponent, 1) - bias - fraction_bits);
  return negative ? -value : value;
}

uint32_t FloatFormat::encode(double value, Rounding rounding, bool saturate) const {
  const auto source = std::bit_cast<uint64_t>(value);
  const bool negative = std::signbit(value);
  const uint32_t sign = negative ? sign_bit(*this) : 0;
  const uint64_t fraction = source & low_mask(double_fraction);
  if (std::isnan(value) && specials == Specials::ieee) {
    return sign | top_exponent(*this) | 1U << (fraction_bits - 1) | fraction >> (double_fraction - fraction_bits);
  }
  if (!std::isfinite(value)) return beyond_finite(*this, sign);

  const int stored = static_cast<int>(source >> double_fraction & 0x7ff);
  const uint64_t significand = stored == 0 ? fraction : fraction | uint64_t{1} << double_fraction;
  const int exponent = stored - double_bias + bias;
  const int dropped = std::min<int>(63, static_cast<int>(double_fraction) - fraction_bits + std::max(0, 1 - exponent));
  // The leading one adds itself to the exponent field, and so does a carry from rounding.
  uint64_t code = (static_cast<uint64_t>(std::max(exponent - 1, 0)) << fraction_bits) + (significand >> dropped);
  const uint64_t rest = significand & low_mask(dropped);
  const uint64_t half = uint64_t{1} << (dropped - 1);
  const bool nearest = rounding == Rounding::nearest_even;
  const bool away = rounding == (negative ? Rounding::down : Rounding::up);
  if (nearest ? rest + (code & 1) > half : away && rest != 0) ++code;

  if (code > largest_finite(*this)) {
    return saturate || !(nearest || away) ? sign | largest_finite(*this) : beyond_finite(*this, sign);
  }
  return code == 0 && specials == Specials::nan_at_minus_zero ? 0 : sign | code;
}

double decode_scale(uint8_t code) {
  return code == 255 ? std::numeric_limits<double>::quiet_NaN() : power_of_two(code - 127);
}

}  // namespace comber::emu

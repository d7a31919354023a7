#pragma once

#include <bit>
#include <cstdint>

namespace comber {

/// The lowest `width` bits set, for a width of 0 to 64.
constexpr uint64_t low_mask(unsigned width) { return width >= 64 ? ~uint64_t{0} : (uint64_t{1} << width) - 1; }

/// The lowest `width` bits of `value`, read as a signed number.
constexpr int64_t sign_extend(uint64_t value, unsigned width) {
  return static_cast<int64_t>(value << (64 - width)) >> (64 - width);
}

constexpr bool fits_signed(int64_t value, unsigned width) { return sign_extend(value, width) == value; }

template <typename T>
constexpr T divide_up(T value, std::type_identity_t<T> divisor) {
  return (value + divisor - 1) / divisor;
}

template <typename T>
constexpr T align_up(T value, std::type_identity_t<T> alignment) {
  return divide_up(value, alignment) * alignment;
}

}  // namespace comber

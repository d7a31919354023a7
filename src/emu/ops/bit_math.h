#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>

#include "support/bits.h"

// Integer helpers that scalar and vector instructions share.
namespace comber::emu {

inline uint64_t reverse_bits(uint64_t value, unsigned width) {
  value = (value & 0x5555555555555555) << 1 | (value >> 1 & 0x5555555555555555);
  value = (value & 0x3333333333333333) << 2 | (value >> 2 & 0x3333333333333333);
  value = (value & 0x0f0f0f0f0f0f0f0f) << 4 | (value >> 4 & 0x0f0f0f0f0f0f0f0f);
  return __builtin_bswap64(value) >> (64 - width);
}

/// These three give -1 if they find no such bit.
inline uint32_t first_one_from_bottom(uint64_t value) { return value == 0 ? ~0U : std::countr_zero(value); }
inline uint32_t first_one_from_top(uint64_t value, unsigned width) {
  return value == 0 ? ~0U : std::countl_zero(value) - (64 - width);
}
inline uint32_t first_unlike_sign(uint64_t value, unsigned width) {
  return first_one_from_top((sign_extend(value, width) < 0 ? ~value : value) & low_mask(width), width);
}

inline uint64_t extract_unsigned(uint64_t value, unsigned offset, unsigned bits) {
  return value >> offset & low_mask(bits);
}
inline int64_t extract_signed(int64_t value, unsigned offset, unsigned bits) {
  return bits == 0 ? 0 : sign_extend(value >> offset, std::min(bits, 64U));
}

template <typename T>
T saturate(int64_t value) {
  return std::clamp<int64_t>(value, std::numeric_limits<T>::min(), std::numeric_limits<T>::max());
}

inline uint32_t pack_halves(uint32_t low, uint32_t high) { return (low & 0xffff) | high << 16; }

/// Replaces `bits` bits of `word`, from `offset` up.
inline uint32_t insert_bits(uint32_t word, uint32_t value, unsigned offset, unsigned bits) {
  const uint32_t field = low_mask(bits) << offset;
  return (word & ~field) | (value << offset & field);
}

}  // namespace comber::emu

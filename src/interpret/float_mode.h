#pragma once

#include "ir/evaluate.h"

// The MODE register: two bits each for the rounding of f32 and of other floats, then likewise for denormals.
namespace comber::interpret {

inline constexpr unsigned modelled_mode_bits = 10;

constexpr uint32_t mode_register(const FloatMode& mode) {
  return mode.denormals_f32 << 4 | mode.denormals_f16_f64 << 6 | (mode.dx10_clamp ? 1 << 8 : 0) |
         (mode.ieee ? 1 << 9 : 0);
}

constexpr FloatMode float_mode(uint32_t bits) {
  FloatMode mode;
  mode.denormals_f32 = bits >> 4 & 3;
  mode.denormals_f16_f64 = bits >> 6 & 3;
  mode.dx10_clamp = (bits >> 8 & 1) != 0;
  mode.ieee = (bits >> 9 & 1) != 0;
  return mode;
}

constexpr ir::Rounding rounding(uint32_t bits, bool is_f32) {
  return static_cast<ir::Rounding>(bits >> (is_f32 ? 0 : 2) & 3);
}

}  // namespace comber::interpret

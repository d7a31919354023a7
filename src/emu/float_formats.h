#pragma once

#include <cstdint>
#include <span>

namespace comber::emu {

/// Numbered as in the MODE register.
enum class Rounding : uint8_t { nearest_even, up, down, toward_zero };

/// A binary floating-point format of at most 32 bits.
struct FloatFormat {
  enum class Specials : uint8_t {
    ieee,
    nan_at_top,         ///< No infinity; only the all-ones magnitude is NaN.
    nan_at_minus_zero,  ///< No infinity and no negative zero (FNUZ).
    none,
  };

  uint8_t exponent_bits;
  uint8_t fraction_bits;
  int16_t bias;
  Specials specials;

  [[nodiscard]] constexpr unsigned bits() const { return 1U + exponent_bits + fraction_bits; }
  /// Exact; a NaN keeps its payload and whether it signals. Higher bits are ignored.
  [[nodiscard]] double decode(uint32_t code) const;
  /// The same for many codes of at most 16 bits. It gives the upper dwords of the doubles; the lower ones are zero.
  void decode_upper(std::span<const uint32_t> codes, uint32_t* upper) const;
  /// With `saturate`, a finite value that overflows becomes the largest finite one.
  [[nodiscard]] uint32_t encode(double value, Rounding rounding = Rounding::nearest_even, bool saturate = false) const;
};

inline constexpr FloatFormat f32_format{8, 23, 127, FloatFormat::Specials::ieee};
inline constexpr FloatFormat f16_format{5, 10, 15, FloatFormat::Specials::ieee};
inline constexpr FloatFormat bf16_format{8, 7, 127, FloatFormat::Specials::ieee};
inline constexpr FloatFormat fp8_format{4, 3, 7, FloatFormat::Specials::nan_at_top};
inline constexpr FloatFormat bf8_format{5, 2, 15, FloatFormat::Specials::ieee};
inline constexpr FloatFormat fp8_fnuz_format{4, 3, 8, FloatFormat::Specials::nan_at_minus_zero};
inline constexpr FloatFormat bf8_fnuz_format{5, 2, 16, FloatFormat::Specials::nan_at_minus_zero};
inline constexpr FloatFormat fp6_format{2, 3, 1, FloatFormat::Specials::none};
inline constexpr FloatFormat bf6_format{3, 2, 3, FloatFormat::Specials::none};
inline constexpr FloatFormat fp4_format{2, 1, 1, FloatFormat::Specials::none};

/// The power of two that an E8M0 scale stands for; 255 is NaN.
double decode_scale(uint8_t code);

}  // namespace comber::emu

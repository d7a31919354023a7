#pragma once

#include <cstdint>

namespace comber {

/// The operand of s_getreg and s_setreg, `hwreg(id, offset, width)`: some bits of a hardware register.
struct HardwareField {
  static constexpr uint32_t mode = 1;  ///< The id of MODE.

  uint32_t id = 0;
  uint32_t offset = 0;
  uint32_t width = 32;

  static constexpr HardwareField decode(uint64_t operand) {
    const auto bits = static_cast<uint32_t>(operand);
    return {bits & 63, bits >> 6 & 31, (bits >> 11 & 31) + 1};
  }
  [[nodiscard]] constexpr uint32_t encode() const { return id | offset << 6 | (width - 1) << 11; }

  [[nodiscard]] constexpr bool is_mode() const { return id == mode; }
  [[nodiscard]] constexpr bool holds_bit(uint32_t bit) const { return bit - offset < width; }
  /// Its bits in the register. A field that reaches past the register's end has bits above 31.
  [[nodiscard]] constexpr uint64_t mask() const { return ((uint64_t{1} << width) - 1) << offset; }
};

}  // namespace comber

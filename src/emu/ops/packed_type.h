#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "emu/machine/wave.h"

namespace comber::emu {

using LaneValues = std::array<double, max_lanes>;

/// The type of the values that are packed into a run of registers.
struct PackedType {
  const FloatFormat* format = nullptr;  ///< Null for an integer, and for f64.
  uint8_t bits = 0;
  bool is_signed = false;

  /// Reads a name such as `bf16`, `fp8` or `i4`. `iu8` is unsigned until a modifier says otherwise.
  static std::optional<PackedType> named(const isa::Target& target, std::string_view name);
  [[nodiscard]] double decode(uint64_t code) const;
  /// Decodes the `index`th element of every lane.
  void decode(const Wave& wave, const isa::Operand& operand, unsigned index, LaneValues& values) const;
};

/// The bits of one lane's `index`th element. A scalar operand repeats in every register.
uint64_t read_element(const Wave& wave, const isa::Operand& operand, unsigned lane, unsigned index, unsigned bits);
void write_element(Wave& wave, const isa::Operand& operand, unsigned lane, unsigned index, unsigned bits,
                   uint64_t code);

}  // namespace comber::emu

#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace comber::emu {

struct ElementType {
  enum class Kind : uint8_t { unsigned_integer, signed_integer, ieee_float, bf16 };

  Kind kind = Kind::unsigned_integer;
  unsigned bytes = 1;
};

/// An array's elements in C order, little-endian. A complex number is two elements; a record is its bytes.
struct Array {
  ElementType type;
  std::vector<uint8_t> bytes;
};

/// Reads the contents of a NumPy `.npy` file, of any version, byte order and axis order.
Array parse_npy(std::string_view file);
/// The contents of a `.npy` file with one axis.
std::string to_npy(ElementType type, std::span<const uint8_t> bytes);

}  // namespace comber::emu

#pragma once

#include <cstdint>
#include <string>

namespace comber {

inline void append_uleb128(std::string& bytes, uint64_t value) {
  for (; value >= 0x80; value >>= 7) bytes += static_cast<char>(value | 0x80);
  bytes += static_cast<char>(value);
}

inline void append_sleb128(std::string& bytes, int64_t value) {
  for (; value < -64 || value >= 64; value >>= 7) bytes += static_cast<char>(value | 0x80);
  bytes += static_cast<char>(value & 0x7f);
}

}  // namespace comber

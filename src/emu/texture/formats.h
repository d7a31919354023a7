#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// How a texel, or a record of a typed buffer, is stored.
namespace comber::emu {

/// Numbered as gfx9's number formats.
enum class Number : uint8_t { unorm, snorm, uscaled, sscaled, uint, sint, floating = 7, srgb = 9 };

/// A texel's bytes. No component lies across two dwords.
using Record = std::array<uint32_t, 4>;

struct TexelFormat {
  std::array<uint8_t, 4> bits{};  ///< Of each component, lowest first.
  Number number = Number::unorm;

  [[nodiscard]] unsigned bytes() const { return (bits[0] + bits[1] + bits[2] + bits[3]) / 8U; }
  [[nodiscard]] unsigned components() const;
  [[nodiscard]] bool is_integer() const { return number == Number::uint || number == Number::sint; }
  [[nodiscard]] bool is_signed() const {
    return number == Number::snorm || number == Number::sscaled || number == Number::sint;
  }

  /// What a component stands for; zero if the format lacks it.
  [[nodiscard]] double value(const Record& record, unsigned component) const;
  /// A value as a register of 16 or 32 bits holds it.
  [[nodiscard]] uint32_t in_register(double value, unsigned register_bits) const;
  /// The same for a stored component. A float of the register's width keeps its bits.
  [[nodiscard]] uint32_t load(const Record& record, unsigned component, unsigned register_bits) const;
  /// Converts a register's contents into a component, if the format has it.
  void store(Record& record, unsigned component, uint32_t contents, unsigned register_bits) const;

  bool operator==(const TexelFormat&) const = default;
};

/// The format that a descriptor or an instruction names. On gfx9 the code is the data format, and the number format
/// above its six bits.
std::optional<TexelFormat> format_with_code(unsigned generation, unsigned code);
std::optional<unsigned> code_of_format(unsigned generation, const TexelFormat& format);
/// Reads a name of the manuals in lower case, such as `8_8_8_8_unorm`. They list the highest component first.
std::optional<TexelFormat> format_with_name(std::string_view name);

}  // namespace comber::emu

#include "emu/texture/formats.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>
#include <vector>

#include "emu/float_formats.h"
#include "emu/ops/bit_math.h"
#include "emu/ops/float_math.h"
#include "support/bits.h"

namespace comber::emu {
namespace {

struct Layout {
  std::array<uint8_t, 4> bits;
  /// From gfx10 on, one code counts through each layout's kinds of number. These have a bit for each kind.
  uint8_t numbers_gfx10;
  uint8_t numbers_gfx11;
};

/// Numbered as gfx9's data formats, from one.
constexpr std::array<Layout, 14> layouts{{
    {{8}, 0x3f, 0x3f},
    {{16}, 0xbf, 0xbf},
    {{8, 8}, 0x3f, 0x3f},
    {{32}, 0xb0, 0xb0},
    {{16, 16}, 0xbf, 0xbf},
    {{11, 11, 10}, 0xbf, 0x80},
    {{10, 11, 11}, 0xbf, 0x80},
    {{2, 10, 10, 10}, 0x3f, 0x33},
    {{10, 10, 10, 2}, 0x3f, 0x3f},
    {{8, 8, 8, 8}, 0x3f, 0x3f},
    {{32, 32}, 0xb0, 0xb0},
    {{16, 16, 16, 16}, 0xbf, 0xbf},
    {{32, 32, 32}, 0xb0, 0xb0},
    {{32, 32, 32, 32}, 0xb0, 0xb0},
}};

constexpr unsigned gfx9_code(unsigned layout, Number number) { return layout | static_cast<unsigned>(number) << 6; }

struct Codes {
  TexelFormat format;
  std::array<unsigned, 3> codes;  ///< On gfx9, gfx10, and later chips; zero where it is missing.

  [[nodiscard]] unsigned on(unsigned generation) const { return codes[std::min(generation, 11U) - 9]; }
};

constexpr auto only_for_images = std::to_array<Codes>({
    {{{8}, Number::srgb}, {gfx9_code(1, Number::srgb), 128, 64}},
    {{{8, 8}, Number::srgb}, {gfx9_code(3, Number::srgb), 129, 65}},
    {{{8, 8, 8, 8}, Number::srgb}, {gfx9_code(10, Number::srgb), 130, 66}},
    {{{5, 6, 5}, Number::unorm}, {16, 133, 68}},
    {{{5, 5, 5, 1}, Number::unorm}, {17, 134, 69}},
    {{{1, 5, 5, 5}, Number::unorm}, {18, 135, 70}},
    {{{4, 4, 4, 4}, Number::unorm}, {19, 136, 71}},
});

const std::vector<Codes>& all_formats() {
  static const std::vector<Codes> formats = [] {
    std::vector<Codes> list(only_for_images.begin(), only_for_images.end());
    unsigned gfx10 = 0;
    unsigned gfx11 = 0;
    for (unsigned index = 0; index < layouts.size(); ++index) {
      const Layout& layout = layouts[index];
      for (uint8_t kind = 0; kind < 8; ++kind) {
        list.push_back({{layout.bits, Number{kind}},
                        {gfx9_code(index + 1, Number{kind}), (layout.numbers_gfx10 >> kind & 1) != 0 ? ++gfx10 : 0,
                         (layout.numbers_gfx11 >> kind & 1) != 0 ? ++gfx11 : 0}});
        if (list.back().codes[1] == 0) list.pop_back();
      }
    }
    return list;
  }();
  return formats;
}

std::string name_of(const TexelFormat& format) {
  constexpr std::array numbers{"unorm", "snorm", "uscaled", "sscaled", "uint", "sint", "", "float", "", "srgb"};
  std::string name;
  for (unsigned component = format.components(); component-- > 0;) name += fmt::format("{}_", format.bits[component]);
  return name + numbers[static_cast<unsigned>(format.number)];
}

/// Floats of 10 and 11 bits have no sign.
FloatFormat float_format(unsigned width) {
  if (width >= 16) return width == 32 ? f32_format : f16_format;
  return {5, static_cast<uint8_t>(width - 5), 15, FloatFormat::Specials::ieee};
}

unsigned offset_of(const TexelFormat& format, unsigned component) {
  return std::accumulate(format.bits.begin(), format.bits.begin() + component, 0U);
}

uint32_t field_of(const TexelFormat& format, const Record& record, unsigned component) {
  const unsigned offset = offset_of(format, component);
  return extract_unsigned(record[offset / 32], offset % 32, format.bits[component]);
}

double largest(const TexelFormat& format, unsigned width) {
  return static_cast<double>(low_mask(width - (format.is_signed() ? 1 : 0)));
}

/// The code that stands for one.
double unit(const TexelFormat& format, unsigned width) {
  return format.number <= Number::snorm || format.number == Number::srgb ? largest(format, width) : 1;
}

bool has_gamma(const TexelFormat& format, unsigned component) { return format.number == Number::srgb && component < 3; }
double from_srgb(double x) { return x <= 0.04045 ? x / 12.92 : std::pow((x + 0.055) / 1.055, 2.4); }
double to_srgb(double x) { return x <= 0.0031308 ? x * 12.92 : (1.055 * std::pow(x, 1 / 2.4)) - 0.055; }

uint32_t to_memory(const TexelFormat& format, unsigned component, uint32_t contents, unsigned register_bits) {
  const unsigned width = format.bits[component];
  double value = float_format(register_bits).decode(contents);
  if (format.number == Number::floating)
    return width == register_bits ? contents : float_format(width).encode(width < 16 && value < 0 ? 0 : value);
  if (format.is_integer())
    value = static_cast<double>(format.is_signed() ? sign_extend(contents, register_bits) : int64_t{contents});
  if (std::isnan(value)) return 0;
  if (has_gamma(format, component)) value = to_srgb(value);
  const double most = largest(format, width);
  const double least = !format.is_signed() ? 0 : -most - (format.number == Number::snorm ? 0 : 1);
  return static_cast<int64_t>(std::clamp(round_to_even(value * unit(format, width)), least, most));
}

}  // namespace

unsigned TexelFormat::components() const { return bits.size() - std::ranges::count(bits, 0); }

double TexelFormat::value(const Record& record, unsigned component) const {
  const unsigned width = bits[component];
  if (width == 0) return 0;
  const uint32_t code = field_of(*this, record, component);
  if (number == Number::floating) return float_format(width).decode(code);
  const double real = static_cast<double>(is_signed() ? sign_extend(code, width) : int64_t{code}) / unit(*this, width);
  if (has_gamma(*this, component)) return from_srgb(real);
  return number == Number::snorm ? std::max(real, -1.0) : real;
}

uint32_t TexelFormat::in_register(double value, unsigned register_bits) const {
  return is_integer() ? static_cast<int64_t>(value) : float_format(register_bits).encode(value);
}

uint32_t TexelFormat::load(const Record& record, unsigned component, unsigned register_bits) const {
  if (number == Number::floating && bits[component] == register_bits) return field_of(*this, record, component);
  return in_register(value(record, component), register_bits);
}

void TexelFormat::store(Record& record, unsigned component, uint32_t contents, unsigned register_bits) const {
  if (bits[component] == 0) return;
  const unsigned offset = offset_of(*this, component);
  uint32_t& dword = record[offset / 32];
  dword = insert_bits(dword, to_memory(*this, component, contents, register_bits), offset % 32, bits[component]);
}

std::optional<TexelFormat> format_with_code(unsigned generation, unsigned code) {
  for (const Codes& known : all_formats()) {
    if (code != 0 && known.on(generation) == code) return known.format;
  }
  return std::nullopt;
}

std::optional<unsigned> code_of_format(unsigned generation, const TexelFormat& format) {
  for (const Codes& known : all_formats()) {
    if (known.format == format && known.on(generation) != 0) return known.on(generation);
  }
  return std::nullopt;
}

std::optional<TexelFormat> format_with_name(std::string_view name) {
  for (const Codes& known : all_formats()) {
    if (name_of(known.format) == name) return known.format;
  }
  return std::nullopt;
}

}  // namespace comber::emu

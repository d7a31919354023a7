#include "isa/syntax.h"

#include <charconv>

namespace comber::isa {
namespace {

template <typename Number>
void append_number(Number value, int base, std::string& text) {
  std::array<char, 24> digits{};
  text.append(digits.data(), std::to_chars(digits.begin(), digits.end(), value, base).ptr);
}

constexpr std::array<Name, 5> matrix_formats{"MATRIX_FMT_FP8", "MATRIX_FMT_BF8", "MATRIX_FMT_FP6", "MATRIX_FMT_BF6",
                                             "MATRIX_FMT_FP4"};
constexpr std::array<Name, 2> scale_rows{"MATRIX_SCALE_ROW0", "MATRIX_SCALE_ROW1"};
constexpr std::array<Name, 3> scale_formats{"MATRIX_SCALE_FMT_E8", "MATRIX_SCALE_FMT_E5M3", "MATRIX_SCALE_FMT_E4M3"};

}  // namespace

void append_decimal(int64_t value, std::string& text) { append_number(value, 10, text); }

void append_hexadecimal(uint64_t value, std::string& text) {
  text += "0x";
  append_number(value, 16, text);
}

void append_real(double value, std::string& text) {
  std::array<char, 32> digits{};
  text.append(digits.data(), std::to_chars(digits.begin(), digits.end(), value, std::chars_format::scientific).ptr);
}

std::string_view value_name(Style style, unsigned value) {
  std::span<const Name> names;
  if (style == Style::matrix_format) names = matrix_formats;
  if (style == Style::scale_row) names = scale_rows;
  if (style == Style::scale_format) names = scale_formats;
  return value < names.size() ? names[value].view() : std::string_view();
}

}  // namespace comber::isa

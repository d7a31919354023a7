#include "emu/host/printf.h"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cstdio>
#include <cstring>
#include <vector>

#include "emu/float_formats.h"
#include "support/bits.h"

namespace comber::emu {
namespace {

constexpr size_t npos = std::string_view::npos;

std::string_view take(std::string_view& bytes, size_t count) {
  const std::string_view front = bytes.substr(0, count);
  bytes.remove_prefix(front.size());
  return front;
}

std::string_view take_while(std::string_view& text, std::string_view allowed) {
  return take(text, text.find_first_not_of(allowed));
}

uint32_t take_decimal(std::string_view& text) {
  const std::string_view digits = take_while(text, "0123456789");
  uint32_t value = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), value);
  return value;
}

uint64_t number_in(std::string_view bytes) {
  uint64_t value = 0;
  std::copy_n(bytes.begin(), std::min(bytes.size(), sizeof value), reinterpret_cast<char*>(&value));
  return value;
}

std::string_view up_to_null(std::string_view bytes) { return bytes.substr(0, bytes.find('\0')); }

/// What follows a `%`.
struct Conversion {
  std::string prefix;  ///< `%`, the flags, the width and the precision, for the C library.
  unsigned lanes = 1;
  unsigned integer_bits = 32;
  char letter = '%';
};

/// `next(is_string)` gives the bytes of the next argument.
template <typename Next>
Conversion take_conversion(std::string_view& format, const Next& next) {
  constexpr int widest = 4096;
  const auto take_size = [&] {
    if (!format.starts_with('*')) return static_cast<int>(std::min<uint32_t>(take_decimal(format), widest));
    format.remove_prefix(1);
    return std::clamp(static_cast<int>(number_in(next(false))), -widest, widest);
  };
  Conversion conversion{.prefix = "%" + std::string(take_while(format, "-+ #0"))};
  if (const int width = take_size(); width != 0) conversion.prefix += std::to_string(width);
  if (!take_while(format, ".").empty()) {
    if (const int precision = take_size(); precision >= 0) conversion.prefix += "." + std::to_string(precision);
  }
  if (!take_while(format, "v").empty()) conversion.lanes = std::clamp(take_decimal(format), 1U, 16U);
  const std::string_view length = take_while(format, "hljztL");
  conversion.integer_bits = length == "hh" ? 8 : length == "h" ? 16 : length.empty() || length == "hl" ? 32 : 64;
  if (!format.empty()) conversion.letter = take(format, 1)[0];
  return conversion;
}

template <typename Value>
std::string printed(const std::string& format, Value value) {
  std::string text(std::max(std::snprintf(nullptr, 0, format.c_str(), value), 0), '\0');
  std::snprintf(text.data(), text.size() + 1, format.c_str(), value);
  return text;
}

std::string convert(const Conversion& conversion, std::string_view bytes) {
  const char letter = conversion.letter;
  const auto is_among = [&](std::string_view letters) { return letters.find(letter) != npos; };
  const uint64_t bits = number_in(bytes);
  if (letter == 's') return printed(conversion.prefix + 's', std::string(up_to_null(bytes)).c_str());
  if (letter == 'c') return printed(conversion.prefix + 'c', static_cast<int>(bits));
  if (letter == 'p') return printed(conversion.prefix + 'p', std::bit_cast<void*>(bits));
  if (is_among("di")) return printed(conversion.prefix + "ld", sign_extend(bits, conversion.integer_bits));
  if (is_among("ouxX")) return printed(conversion.prefix + 'l' + letter, bits & low_mask(conversion.integer_bits));
  if (!is_among("aAeEfFgG")) return {};
  const double real = bytes.size() == 2   ? f16_format.decode(static_cast<uint32_t>(bits))
                      : bytes.size() == 4 ? std::bit_cast<float>(static_cast<uint32_t>(bits))
                                          : std::bit_cast<double>(bits);
  return printed(conversion.prefix + letter, real);
}

template <typename Next>
std::string fill_in(std::string_view format, const Next& next) {
  std::string text(take(format, format.find('%')));
  while (!take(format, 1).empty()) {
    const Conversion conversion = take_conversion(format, next);
    if (conversion.letter == '%') {
      text += '%';
    } else {
      std::string_view bytes = next(conversion.letter == 's');
      const size_t lane_bytes = bytes.size() / std::bit_ceil(conversion.lanes);
      for (unsigned lane = 0; lane < conversion.lanes; ++lane)
        text += (lane == 0 ? "" : ",") + convert(conversion, take(bytes, lane_bytes));
    }
    text += take(format, format.find('%'));
  }
  return text;
}

std::string unescaped(std::string_view entry) {
  constexpr std::string_view letters = "abfnrv";
  std::string text;
  while (!entry.empty()) {
    const size_t letter = entry.size() > 1 && entry[0] == '\\' ? letters.find(entry[1]) : npos;
    const bool is_colon = entry.starts_with("\\72");
    text += is_colon ? ':' : letter != npos ? "\a\b\f\n\r\v"[letter] : entry[0];
    entry.remove_prefix(is_colon ? 3 : letter != npos ? 2 : 1);
  }
  return text;
}

}  // namespace

std::string format_hip_message(std::string_view message) {
  const auto next = [&](bool is_string) {
    return take(message, is_string ? align_up(up_to_null(message).size() + 1, 8) : 8);
  };
  return fill_in(up_to_null(next(true)), next);
}

std::string format_opencl_records(std::string_view records, std::span<const std::string_view> formats) {
  std::string text;
  while (!records.empty()) {
    const std::string number = std::to_string(number_in(take(records, 4))) + ':';
    const auto found = std::ranges::find_if(formats, [&](std::string_view entry) { return entry.starts_with(number); });
    if (found == formats.end()) break;
    std::string_view entry = found->substr(number.size());
    std::vector<std::string_view> arguments;
    for (uint32_t count = take_decimal(entry); take(entry, 1) == ":" && count != 0; --count) {
      if (entry.find(':') == npos) break;  // Arguments that the format does not use have no size.
      arguments.push_back(take(records, take_decimal(entry)));
    }
    size_t used = 0;
    text += fill_in(unescaped(entry), [&](bool) { return used < arguments.size() ? arguments[used++] : ""; });
  }
  return text;
}

}  // namespace comber::emu

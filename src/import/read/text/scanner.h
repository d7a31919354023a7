#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "import/read/check.h"

namespace comber::import::text {

/// Reads tokens within one line, skipping the blanks after each. The text ends with a newline, which stops every scan.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : at_(text.data()), end_(text.data() + text.size()) {}

  [[nodiscard]] const char* position() const { return at_; }
  void move_to(const char* position) {
    at_ = position;
    while (classes[static_cast<uint8_t>(*at_)] == blank) ++at_;
  }
  [[nodiscard]] char peek() const { return *at_; }
  [[nodiscard]] bool at_line_end() const { return *at_ == '\n' || *at_ == ';'; }
  [[nodiscard]] bool at_digit() const { return is_digit(*at_); }
  [[nodiscard]] bool at_letter() const { return *at_ >= 'a' && *at_ <= 'z'; }
  /// Whether `first` comes next, with a digit straight after it.
  [[nodiscard]] bool at_numbered(char first) const { return *at_ == first && is_digit(at_[1]); }
  [[nodiscard, gnu::always_inline]] bool at(std::string_view start) const {
    return *at_ == start[0] && static_cast<size_t>(end_ - at_) > start.size() &&
           std::memcmp(at_, start.data(), start.size()) == 0;
  }

  /// Goes to the next line, which must exist, whatever is left of this one.
  void skip_line() {
    const char* const newline = *at_ == '\n' ? at_ : static_cast<const char*>(std::memchr(at_, '\n', end_ - at_));
    source::expect(newline + 1 != end_, "the text ends too soon");
    move_to(newline + 1);
  }
  void end_line() const { source::expect(at_line_end(), "a line goes on"); }

  bool accept(char c) {
    if (*at_ != c) return false;
    move_to(at_ + 1);
    return true;
  }
  /// A character that the next token must follow at once.
  bool accept_prefix(char c) {
    if (*at_ != c) return false;
    ++at_;
    return true;
  }
  /// A whole word, or a prefix that ends with punctuation.
  [[gnu::always_inline]] bool accept(std::string_view word) {
    if (!at(word) || (is_in_name(word.back()) && is_in_name(at_[word.size()]))) return false;
    move_to(at_ + word.size());
    return true;
  }
  template <typename Token>
  [[gnu::always_inline]] void require(Token token) {
    source::expect(accept(token), "a token is missing");
  }

  /// Letters, digits and `-$._`; perhaps none.
  [[nodiscard]] std::string_view peek_word() const {
    const char* end = at_;
    while (is_in_name(*end)) ++end;
    return {at_, end};
  }
  [[nodiscard]] bool at_label() const { return at_[peek_word().size()] == ':'; }
  std::string_view word() {
    const std::string_view result = peek_word();
    move_to(at_ + result.size());
    return result;
  }

  uint64_t number() {
    const char* digit = at_;
    uint64_t value = 0;
    for (; is_digit(*digit); ++digit) value = 10 * value + (*digit - '0');
    const bool fits = digit - at_ < 20 || std::string_view(at_, digit) == "18446744073709551615";
    source::expect(digit != at_ && fits && !is_in_name(*digit), "an unusual number");
    move_to(digit);
    return value;
  }
  uint32_t small_number() {
    const uint64_t value = number();
    source::expect(value < 1U << 31, "a number is too large");
    return static_cast<uint32_t>(value);
  }

  /// What stands between two quotes, escapes and all.
  std::string_view raw_string() {
    source::expect(*at_ == '"', "a string is missing");
    const char* const start = ++at_;
    while (*at_ != '"' && *at_ != '\n') ++at_;
    const std::string_view result(start, at_);
    require('"');
    return result;
  }

  static bool is_digit(char c) { return c >= '0' && c <= '9'; }
  static bool is_in_name(char c) { return classes[static_cast<uint8_t>(c)] == in_name; }

 private:
  enum CharacterClass : uint8_t { other, blank, in_name };
  static constexpr std::array<CharacterClass, 256> classes = [] {
    std::array<CharacterClass, 256> table{};
    for (const char c : std::string_view(" \t\r")) table[c] = blank;
    for (const char c : std::string_view("0123456789-$._")) table[c] = in_name;
    for (unsigned i = 0; i < 26; ++i) table['a' + i] = table['A' + i] = in_name;
    return table;
  }();

  const char* at_;
  const char* end_;
};

}  // namespace comber::import::text

#pragma once

#include <string>
#include <string_view>

namespace comber::assembler {

constexpr bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
constexpr bool is_space(char letter) { return letter == ' ' || (letter >= '\t' && letter <= '\r'); }
constexpr bool is_name_letter(char letter) {
  return ((letter | 32) >= 'a' && (letter | 32) <= 'z') || is_digit(letter) || letter == '_' || letter == '.' ||
         letter == '$';
}
std::string_view trimmed(std::string_view text);

/// Reads a statement from left to right. Spaces before a token are skipped; a mistake fails with the cause.
class Cursor {
 public:
  explicit Cursor(std::string_view text) : text_(text) {}

  std::string_view rest() {
    while (!text_.empty() && is_space(text_.front())) text_.remove_prefix(1);
    return text_;
  }
  bool at_end() { return rest().empty(); }
  /// Zero at the end.
  char peek() { return at_end() ? '\0' : text_.front(); }
  void skip(size_t count) { text_.remove_prefix(count); }

  bool accept(std::string_view token);
  void expect(std::string_view token);
  void expect_end();
  /// A run of name letters, which may be empty.
  std::string_view word();
  /// A symbol's name, plain or in quotes.
  std::string name();
  /// A string in quotes, with its escapes undone.
  std::string string();

  [[noreturn]] void unexpected(std::string_view wanted);

 private:
  char escape();

  std::string_view text_;
};

}  // namespace comber::assembler

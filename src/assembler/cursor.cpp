#include "assembler/cursor.h"

#include <charconv>

#include "support/error.h"

namespace comber::assembler {

std::string_view trimmed(std::string_view text) {
  text = Cursor(text).rest();
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

bool Cursor::accept(std::string_view token) {
  if (!rest().starts_with(token)) return false;
  skip(token.size());
  return true;
}

void Cursor::unexpected(std::string_view wanted) {
  if (at_end()) fail("expected {} at the end of the line", wanted);
  fail("expected {} before '{}'", wanted, trimmed(text_).substr(0, 40));
}

void Cursor::expect(std::string_view token) {
  if (!accept(token)) unexpected(fmt::format("'{}'", token));
}

void Cursor::expect_end() {
  if (!at_end()) unexpected("the end of the line");
}

std::string_view Cursor::word() {
  const std::string_view text = rest();
  size_t length = 0;
  while (length < text.size() && is_name_letter(text[length])) ++length;
  skip(length);
  return text.substr(0, length);
}

std::string Cursor::name() {
  std::string result = peek() == '"' ? string() : std::string(word());
  if (result.empty() || result.find('\0') != std::string::npos) unexpected("a name");
  return result;
}

char Cursor::escape() {
  const bool hexadecimal = text_.starts_with('x');
  const std::string_view digits = hexadecimal ? text_.substr(1, 2) : text_.substr(0, 3);
  unsigned code = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), code, hexadecimal ? 16 : 8);
  if (error == std::errc()) {
    skip(end - text_.data());
    return static_cast<char>(code);
  }
  const size_t known = text_.empty() ? std::string_view::npos : std::string_view("bfnrt\"\\'").find(text_.front());
  if (known == std::string_view::npos) unexpected("an escape sequence");
  skip(1);
  return "\b\f\n\r\t\"\\'"[known];
}

std::string Cursor::string() {
  if (!accept("\"")) unexpected("a string");
  std::string result;
  for (;;) {
    if (text_.empty()) fail("the string has no closing quote");
    const char letter = text_.front();
    skip(1);
    if (letter == '"') return result;
    result += letter == '\\' ? escape() : letter;
  }
}

}  // namespace comber::assembler

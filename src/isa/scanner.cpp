#include "isa/scanner.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "support/error.h"

namespace comber::isa {
namespace {

constexpr unsigned deepest_nesting = 200;

constexpr char lower(char letter) {
  return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
}
constexpr bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
constexpr bool is_alphanumeric(char letter) {
  return is_digit(letter) || (lower(letter) >= 'a' && lower(letter) <= 'z');
}
constexpr bool is_in_word(char letter) {
  return is_alphanumeric(letter) || letter == '_' || letter == '.' || letter == '$';
}

struct Operator {
  std::array<char, 3> letters;
  unsigned precedence;
};

/// Longer ones first.
constexpr std::array<Operator, 19> operators{{{{"||"}, 1},
                                              {{"&&"}, 2},
                                              {{"=="}, 3},
                                              {{"!="}, 3},
                                              {{"<>"}, 3},
                                              {{"<="}, 3},
                                              {{">="}, 3},
                                              {{"<<"}, 6},
                                              {{">>"}, 6},
                                              {{"<"}, 3},
                                              {{">"}, 3},
                                              {{"+"}, 4},
                                              {{"-"}, 4},
                                              {{"|"}, 5},
                                              {{"^"}, 5},
                                              {{"&"}, 5},
                                              {{"*"}, 6},
                                              {{"/"}, 6},
                                              {{"%"}, 6}}};

/// A comparison that holds is -1.
std::optional<int64_t> compare(std::string_view operation, int64_t left, int64_t right) {
  const auto truth = [](bool holds) { return holds ? -1 : 0; };
  if (operation == "==") return truth(left == right);
  if (operation == "!=" || operation == "<>") return truth(left != right);
  if (operation == "<") return truth(left < right);
  if (operation == "<=") return truth(left <= right);
  if (operation == ">") return truth(left > right);
  if (operation == ">=") return truth(left >= right);
  if (operation == "&&") return -truth(left != 0 && right != 0);
  if (operation == "||") return -truth(left != 0 || right != 0);
  return std::nullopt;
}

}  // namespace

bool same_word(std::string_view a, std::string_view b) { return std::ranges::equal(a, b, {}, lower, lower); }

size_t Scanner::skip_blanks() {
  while (at_ < line_.size()) {
    const char letter = line_[at_];
    if (letter == '/' && line_.substr(at_, 2) == "/*") {
      const size_t end = line_.find("*/", at_ + 2);
      if (end == std::string_view::npos) fail_at(at_, "the comment does not end");
      at_ = end + 2;
    } else if (letter == ' ' || letter == '\t' || letter == '\r' || letter == '\n') {
      ++at_;
    } else {
      break;
    }
  }
  return at_;
}

char Scanner::peek() { return at_end() ? '\0' : line_[at_]; }

bool Scanner::take(char letter) {
  if (peek() != letter) return false;
  token_end_ = ++at_;
  return true;
}

bool Scanner::take(std::string_view letters) {
  if (!line_.substr(position()).starts_with(letters)) return false;
  at_ += letters.size();
  return true;
}

void Scanner::expect(char letter) {
  if (!take(letter)) fail_here(fmt::format("expected '{}'", letter));
}

std::string_view Scanner::peek_word() {
  if (is_digit(peek())) return {};
  size_t end = at_;
  while (end < line_.size() && is_in_word(line_[end])) ++end;
  return line_.substr(at_, end - at_);
}

std::string_view Scanner::word() {
  const std::string_view text = peek_word();
  token_end_ = at_ += text.size();
  return text;
}

bool Scanner::take_call(std::string_view name) {
  const size_t start = position();
  if (lower(peek()) == name[0] && same_word(word(), name) && take('(')) return true;
  at_ = start;
  return false;
}

std::string_view Scanner::quoted() {
  expect('"');
  const size_t start = at_;
  while (at_ < line_.size() && line_[at_] != '"') at_ += line_[at_] == '\\' ? 2 : 1;
  if (at_ >= line_.size()) fail_at(start - 1, "the string does not end");
  token_end_ = ++at_;
  return line_.substr(start, at_ - 1 - start);
}

std::optional<double> Scanner::real() {
  const size_t start = position();
  const bool is_negative = take('-');
  const std::string_view rest = line_.substr(position());
  const bool is_hexadecimal = rest.size() > 2 && rest[0] == '0' && lower(rest[1]) == 'x';
  const std::string_view digits = rest.substr(is_hexadecimal ? 2 : 0);
  double value = 0;
  if (!rest.empty() && (is_digit(rest[0]) || rest[0] == '.')) {
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value,
                                              is_hexadecimal ? std::chars_format::hex : std::chars_format::general);
    const std::string_view token = digits.substr(0, end - digits.data());
    const bool runs_on = token.size() < digits.size() && is_in_word(digits[token.size()]);
    if (token.find_first_of(is_hexadecimal ? "pP" : ".eE") != std::string_view::npos && !runs_on) {
      if (error != std::errc()) fail_at(start, "the number is out of range");
      at_ = end - line_.data();
      return is_negative ? -value : value;
    }
  }
  at_ = start;
  return std::nullopt;
}

int64_t Scanner::number() {
  const size_t start = at_;
  while (at_ < line_.size() && is_alphanumeric(line_[at_])) ++at_;
  token_end_ = at_;
  std::string_view digits = line_.substr(start, at_ - start);
  const char last = digits.back();
  if ((last == 'b' || last == 'f') && std::all_of(digits.begin(), digits.end() - 1, is_digit)) {
    is_symbolic_ = true;  // A numbered label, backwards or forwards.
    return 0;
  }
  int base = digits[0] == '0' ? 8 : 10;
  if (lower(last) == 'h') {
    base = 16;
    digits.remove_suffix(1);
  } else if (digits.size() > 2 && digits[0] == '0' && (lower(digits[1]) == 'x' || lower(digits[1]) == 'b')) {
    base = lower(digits[1]) == 'x' ? 16 : 2;
    digits.remove_prefix(2);
  }
  uint64_t value = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value, base);
  if (error != std::errc() || end != digits.data() + digits.size()) fail_at(start, "this is no 64-bit integer");
  return static_cast<int64_t>(value);
}

int64_t Scanner::call(std::string_view function) {
  int64_t value = binary(0);
  while (take(',')) {
    const int64_t next = binary(0);
    if (function == "alignto") {
      value = apply("*", apply("/", apply("+", value, apply("-", next, 1)), next), next);
    } else {
      value = function == "max" ? std::max(value, next) : function == "min" ? std::min(value, next) : value | next;
    }
  }
  expect(')');
  return value;
}

int64_t Scanner::named() {
  const bool is_quoted = peek() == '"';
  const std::string_view name = is_quoted ? quoted() : word();
  if (name.empty()) fail_here("expected an operand or an expression");
  if (!is_quoted && (name == "max" || name == "min" || name == "or" || name == "alignto") && take('('))
    return call(name);
  bool has_specifier = false;
  for (; take('@'); has_specifier = true) {
    if (word().empty()) fail_here("expected a relocation's name after '@'");
  }
  const std::optional<int64_t> value = constants_ == nullptr || has_specifier ? std::nullopt : constants_->find(name);
  is_symbolic_ = is_symbolic_ || !value;
  return value.value_or(0);
}

int64_t Scanner::unary() {
  if (++depth_ > deepest_nesting) fail_here("the expression is nested too deeply");
  int64_t value = 0;
  if (take('-')) {
    value = apply("-", 0, unary());
  } else if (take('+')) {
    value = unary();
  } else if (take('~')) {
    value = ~unary();
  } else if (take('!')) {
    value = unary() == 0 ? 1 : 0;
  } else if (take('(')) {
    value = binary(0);
    expect(')');
  } else {
    value = is_digit(peek()) ? number() : named();
  }
  --depth_;
  return value;
}

int64_t Scanner::apply(std::string_view operation, int64_t left, int64_t right) {
  const auto a = static_cast<uint64_t>(left);
  const auto b = static_cast<uint64_t>(right);
  if (operation == "<<") return static_cast<int64_t>(b < 64 ? a << b : 0);
  if (operation == ">>") return static_cast<int64_t>(b < 64 ? a >> b : 0);
  if (const std::optional<int64_t> truth = compare(operation, left, right)) return *truth;
  switch (operation[0]) {
    case '+': return static_cast<int64_t>(a + b);
    case '-': return static_cast<int64_t>(a - b);
    case '*': return static_cast<int64_t>(a * b);
    case '|': return left | right;
    case '^': return left ^ right;
    case '&': return left & right;
    default: break;
  }
  if (is_symbolic_) return 0;
  if (right == 0) fail_here("division by zero");
  if (right == -1) return operation == "/" ? static_cast<int64_t>(0 - a) : 0;
  return operation == "/" ? left / right : left % right;
}

int64_t Scanner::binary(unsigned least_precedence) {
  int64_t value = unary();
  while (peek() != ',' && !at_end()) {
    const std::string_view rest = line_.substr(at_);
    const auto* found = std::ranges::find_if(
        operators, [&](const Operator& o) { return rest[0] == o.letters[0] && rest.starts_with(o.letters.data()); });
    if (found == operators.end() || found->precedence < least_precedence) break;
    const std::string_view operation = found->letters.data();
    at_ += operation.size();
    value = apply(operation, value, binary(found->precedence + 1));
  }
  return value;
}

Expression Scanner::measured(unsigned least_precedence) {
  const size_t start = position();
  is_symbolic_ = false;
  const int64_t value = binary(least_precedence);
  return {value, is_symbolic_, line_.substr(start, token_end_ - start)};
}

int64_t Scanner::integer(std::string_view what, int64_t least, int64_t most) {
  const size_t start = position();
  const Expression found = expression();
  if (found.is_symbolic) fail_at(start, fmt::format("{} must be a constant, and '{}' is none", what, found.text));
  if (found.value < least || found.value > most) {
    fail_at(start, fmt::format("{} must be from {} to {}, not {}", what, least, most, found.value));
  }
  return found.value;
}

void Scanner::fail_at(size_t position, std::string message) const {
  throw Error({.column = static_cast<uint32_t>(std::min(position, line_.size()) + 1), .message = std::move(message)});
}

}  // namespace comber::isa

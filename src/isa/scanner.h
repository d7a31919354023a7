#pragma once

// Reads the words and expressions of one line of assembly. Not for other folders.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "isa/parser.h"

namespace comber::isa {

/// Compares without regard to letter case.
bool same_word(std::string_view a, std::string_view b);

/// An expression's value; a symbolic one has only its text.
struct Expression {
  int64_t value = 0;
  bool is_symbolic = false;
  std::string_view text;
};

class Scanner {
 public:
  Scanner(std::string_view line, const Constants* constants) : line_(line), constants_(constants) {}

  /// Skips blanks, and gives the next letter; zero at the end.
  char peek();
  bool at_end() { return position() == line_.size(); }
  /// Where the next token starts.
  size_t position() { return at_ < line_.size() && line_[at_] > '/' ? at_ : skip_blanks(); }
  void rewind(size_t position) { at_ = position; }

  bool take(char letter);
  bool take(std::string_view letters);
  void expect(char letter);
  /// The next name, which may have dots in it; empty if something else is next.
  std::string_view peek_word();
  std::string_view word();
  /// Takes `name(`, if that is next.
  bool take_call(std::string_view name);
  /// The contents of a string in double quotes.
  std::string_view quoted();

  /// Takes a floating-point number with an optional sign, if that is next.
  std::optional<double> real();
  /// Operators bind as in the GNU assembler.
  Expression expression() { return measured(0); }
  /// An expression with no binary operator outside parentheses, as between the bars of `|x|`.
  Expression primary() { return measured(no_operators); }
  /// An expression that must be a constant from `least` to `most`; `what` names it in the error.
  int64_t integer(std::string_view what, int64_t least, int64_t most);

  [[noreturn]] void fail_at(size_t position, std::string message) const;
  [[noreturn]] void fail_here(std::string message) { fail_at(position(), std::move(message)); }

 private:
  static constexpr unsigned no_operators = 100;

  size_t skip_blanks();
  Expression measured(unsigned least_precedence);
  int64_t binary(unsigned least_precedence);
  int64_t unary();
  int64_t number();
  int64_t named();
  int64_t call(std::string_view function);
  int64_t apply(std::string_view operation, int64_t left, int64_t right);

  std::string_view line_;
  const Constants* constants_;
  size_t at_ = 0;
  size_t token_end_ = 0;  ///< Of the last token of an expression.
  unsigned depth_ = 0;
  bool is_symbolic_ = false;
};

}  // namespace comber::isa

#pragma once

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace comber::cli {

/// A wrong command line: the program exits with status 2.
struct UsageError {
  std::string message;
};

/// Binds a command's flags to its variables. Names are given without dashes, and a comma separates spellings
/// (`o,output`). Users may write one dash or two, and a value after `=` or a space.
class Arguments {
 public:
  Arguments(std::string_view program, std::string_view summary, std::string_view examples);
  ~Arguments();

  /// Later options are listed under this heading in the help.
  void heading(std::string_view title);
  void flag(std::string_view name, bool& value, std::string_view help);
  /// `meaning` stands for the value in the help, as in `FILE` or `N`.
  void option(std::string_view name, std::string& value, std::string_view meaning, std::string_view help);
  void option(std::string_view name, uint32_t& value, std::string_view meaning, std::string_view help);
  void option(std::string_view name, uint64_t& value, std::string_view meaning, std::string_view help);
  /// May be repeated, and splits its value at commas.
  void list(std::string_view name, std::vector<std::string>& values, std::string_view meaning, std::string_view help);
  void choice(std::string_view name, std::string& value, std::initializer_list<const char*> choices,
              std::string_view help);
  /// The flag alone means the first choice; another one follows `=`.
  void optional_choice(std::string_view name, std::string& value, std::initializer_list<const char*> choices,
                       std::string_view help);
  /// Required operands.
  void operand(std::string_view meaning, std::string& value, std::string_view help);
  void operands(std::string_view meaning, std::vector<std::string>& values, std::string_view help);

  /// False if the user asked for help, which is then printed. Throws UsageError.
  bool parse(std::span<const std::string> words);

 private:
  struct Parser;
  std::unique_ptr<Parser> parser_;
};

}  // namespace comber::cli

#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "assembler/cursor.h"

namespace comber::assembler {

/// The body of a `.macro`, `.irp` or `.rept`.
struct Macro {
  struct Parameter {
    std::string name;
    std::string fallback;
    bool required = false;
    bool takes_rest = false;
  };

  std::string name;
  std::vector<Parameter> parameters;
  std::string body;
  uint32_t file = 0;
  uint32_t line = 0;  ///< Of the directive, which the body follows.
  uint32_t uses = 0;
};

/// Reads `a, b=1, c:req, d:vararg`.
std::vector<Macro::Parameter> parse_parameters(Cursor& cursor);

/// Takes one argument and its comma. A space ends an argument too, except in brackets or beside an operator.
std::string_view take_argument(Cursor& cursor);

/// A value for each parameter, from arguments by position or as `name=value`.
std::vector<std::string> bind_arguments(const Macro& macro, Cursor& cursor);

/// The body with `\name`, `\()`, `\@` and `\+` replaced. With `bare_names`, as after `.altmacro`, `name` is too.
std::string expand(const Macro& macro, const std::vector<std::string>& values, uint32_t serial, bool bare_names);

}  // namespace comber::assembler

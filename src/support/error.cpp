#include "support/error.h"

namespace comber {

std::string to_string(const Diagnostic& diagnostic) {
  std::string text = diagnostic.file;
  if (diagnostic.line != 0) text += fmt::format(":{}", diagnostic.line);
  if (diagnostic.line != 0 && diagnostic.column != 0) text += fmt::format(":{}", diagnostic.column);
  if (!text.empty()) text += ": ";
  switch (diagnostic.severity) {
    case Severity::note: text += "note: "; break;
    case Severity::warning: text += "warning: "; break;
    case Severity::error: text += "error: "; break;
  }
  if (!diagnostic.function.empty()) text += fmt::format("in function '{}': ", diagnostic.function);
  return text + diagnostic.message;
}

void throw_error(fmt::string_view format, fmt::format_args arguments) {
  throw Error({.message = fmt::vformat(format, arguments)});
}

void throw_broken_invariant(const char* condition, const char* file, int line) {
  fail("internal error, please report it: {} ({}:{})", condition, file, line);
}

}  // namespace comber

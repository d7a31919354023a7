#include "cli/command.h"

#include <unistd.h>

#include <cstdlib>

namespace comber::cli {

bool is_interactive(int descriptor) {
  const char* no_colour = std::getenv("NO_COLOR");
  const char* terminal = std::getenv("TERM");
  return ::isatty(descriptor) != 0 && (no_colour == nullptr || *no_colour == '\0') &&
         (terminal == nullptr || std::string_view(terminal) != "dumb");
}

void report(const Diagnostic& diagnostic) {
  std::string text = to_string(diagnostic);
  if (is_interactive(STDERR_FILENO)) {
    const bool error = diagnostic.severity == Severity::error;
    const bool warning = diagnostic.severity == Severity::warning;
    const std::string_view label = error ? "error:" : warning ? "warning:" : "note:";
    const int colour = error ? 31 : warning ? 35 : 36;
    const size_t at = text.find(label, diagnostic.file.size());
    text =
        fmt::format("\x1b[1m{}\x1b[{}m{}\x1b[0m{}", text.substr(0, at), colour, label, text.substr(at + label.size()));
    text.insert(0, erase_line);
  }
  std::fflush(stdout);
  text += '\n';
  std::fwrite(text.data(), 1, text.size(), stderr);
}

}  // namespace comber::cli

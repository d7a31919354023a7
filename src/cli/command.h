#pragma once

#include <memory>
#include <string>

#include "cli/arguments.h"
#include "support/error.h"

namespace comber::cli {

enum class Status : uint8_t {
  success = 0,
  failure = 1,  ///< Refused input, a failed launch or a finding.
  usage = 2,
};

/// One of `comber`'s commands. `main` reports an Error as a failure, and a UsageError as a wrong command line.
class Command {
 public:
  virtual ~Command() = default;
  virtual void declare(Arguments& arguments) = 0;
  virtual Status run() = 0;
};

/// Prints to standard error, in colour if that is a terminal.
void report(const Diagnostic& diagnostic);

/// Whether output to a file descriptor may hold colour and progress: a terminal, and NO_COLOR is not set.
bool is_interactive(int descriptor);

/// Returns to the start of a terminal's line, and clears it.
inline constexpr std::string_view erase_line = "\r\x1b[K";

/// How messages call an input.
inline std::string display_name(const std::string& path) { return path == "-" ? "<stdin>" : path; }

/// Runs `action`; an Error that names no file is about `path`.
template <typename Action>
auto about_file(const std::string& path, Action action) {
  try {
    return action();
  } catch (Error& error) {
    if (error.diagnostic.file.empty()) error.diagnostic.file = display_name(path);
    throw;
  }
}

}  // namespace comber::cli

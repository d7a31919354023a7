#pragma once

#include <string>
#include <string_view>

#include "hipcc/words.h"
#include "support/held_signals.h"

namespace comber::hipcc {

/// Empty if the variable is not set.
std::string environment(const char* name);

/// Whether a path, or a name on PATH, can be run.
bool is_program(const std::string& name);

/// How a process ended: by a signal, or else with a status.
struct Ending {
  int status = 0;
  int signal = 0;
};

/// A private temporary folder, which is removed with all in it, and the commands that use it as their TMPDIR.
class Workshop {
 public:
  Workshop();
  ~Workshop();
  Workshop(const Workshop&) = delete;
  Workshop& operator=(const Workshop&) = delete;

  [[nodiscard]] std::string path(std::string_view name) const;
  /// Runs a command, without a shell, and says whether it succeeded. If `output` is given, it gets all that was
  /// printed. Fails if the program cannot be started or is ended by a signal.
  bool run(Words command, std::string* output = nullptr) const;
  /// Runs the user's program with these `NAME=value` added to its environment, and with TMPDIR as it is. A signal that
  /// asks this process to end goes to that one first.
  Ending attend(Words command, Words variables) const;

 private:
  pid_t start(Words command, Words variables, const std::string& log) const;

  HeldSignals signals_;  ///< A signal ends the program once the current command has ended and the folder is gone.
  std::string folder_;
};

}  // namespace comber::hipcc

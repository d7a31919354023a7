#include "cli/progress.h"

#include <unistd.h>

#include "cli/command.h"

namespace comber::cli {

Progress::Progress(size_t steps) : steps_(steps), visible_(steps > 1 && is_interactive(STDERR_FILENO)) {}

void Progress::show(size_t finished_steps) const {
  constexpr size_t width = 30;
  if (!visible_) return;
  std::fflush(stdout);
  fmt::print(stderr, "{}[{:{}}] {} of {}", erase_line, std::string(width * finished_steps / steps_, '#'), width,
             finished_steps, steps_);
}

void Progress::clear() const {
  if (visible_) fmt::print(stderr, "{}", erase_line);
}

}  // namespace comber::cli

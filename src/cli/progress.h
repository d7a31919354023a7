#pragma once

#include <cstddef>

namespace comber::cli {

/// A bar on the last line of standard error, if that is a terminal and there is more than one step.
class Progress {
 public:
  explicit Progress(size_t steps);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { clear(); }

  void show(size_t finished_steps) const;
  /// Call it before printing anything else; `report` does so by itself.
  void clear() const;

 private:
  size_t steps_;
  bool visible_;
};

}  // namespace comber::cli

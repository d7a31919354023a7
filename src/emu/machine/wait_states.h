#pragma once

#include <array>
#include <cstdint>

#include "emu/machine/step.h"

namespace comber::emu {

/// The wait states that must lie between two instructions, on a chip that leaves them to software.
unsigned required_wait_states(const isa::Target& target, const Step& first, const Step& second);

/// The instructions that a wave has just executed.
class RecentSteps {
 public:
  void reset() { *this = {}; }

  /// Fails if the instruction comes too soon after another. The answer is kept for each path that leads to it.
  void append(const Wave& wave, const Step& step) {
    if (step.checked_paths[0] != path_ && step.checked_paths[1] != path_) check(wave, step);
    steps_[count_++ % steps_.size()] = &step;
  }
  void note_jump(const Step& from) { path_ = path_ << 16 ^ (from.id + 1); }

 private:
  void check(const Wave& wave, const Step& step) const;

  std::array<const Step*, 32> steps_{};
  uint64_t count_ = 0;
  uint64_t path_ = 0;  ///< The last four jumps.
};

}  // namespace comber::emu

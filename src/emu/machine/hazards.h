#pragma once

#include <array>
#include <cstdint>
#include <deque>

#include "check/check.h"
#include "emu/machine/step.h"

namespace comber::emu {

/// The checker's timing rules, applied to each function when a wave first enters it. They are those that llc 22 keeps,
/// so that its code runs.
class Hazards {
 public:
  Hazards(const object::CodeObject& code, const isa::Target& target) : code_(code), target_(target) {}

  /// The findings whose consumer is at this address, as a disassembler shows it. They stay valid.
  std::span<const check::Hazard> at(uint64_t address);

 private:
  const object::CodeObject& code_;
  const isa::Target& target_;
  std::deque<check::FunctionHazards> functions_;
};

/// The instructions that a wave has just executed.
class RecentSteps {
 public:
  void reset() { *this = {}; }

  /// Fails if the instruction has a hazard with one of them. So a finding on a path that no wave takes does no harm.
  void append(const Wave& wave, const Step& step) {
    if (!step.hazards.empty()) check(wave, step);
    steps_[count_++ % steps_.size()] = &step;
  }

 private:
  void check(const Wave& wave, const Step& step) const;

  std::array<const Step*, 32> steps_{};
  uint64_t count_ = 0;
};

}  // namespace comber::emu

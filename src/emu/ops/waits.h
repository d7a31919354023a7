#pragma once

#include <array>
#include <cstdint>

#include "emu/machine/counters.h"

namespace comber::emu {

/// How many operations a wait instruction leaves unfinished on each counter.
struct WaitLimits {
  static constexpr uint8_t no_limit = 255;

  std::array<uint8_t, counter_count> most_left{no_limit, no_limit, no_limit, no_limit,
                                               no_limit, no_limit, no_limit, no_limit};
};

/// No limit on any counter, for an instruction that is no wait.
WaitLimits decode_wait(const isa::Target& target, const Step& step);

}  // namespace comber::emu

#pragma once

#include <cstdint>

#include "emu/coherence/shadow.h"

namespace comber::emu {

struct Wave;

/// Judges two accesses to `address`, of which at least one writes, and `later` is the wave's current one.
///
/// A load that could see stale data fails, and a race adds a warning. A signal between atomics teaches the wave what
/// the writer knew. docs/emulator.md has the rules.
void judge_conflict(Wave& wave, Stamp earlier, Stamp later, uint64_t address);

}  // namespace comber::emu

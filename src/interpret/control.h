#pragma once

#include "interpret/wave.h"

// Branches, calls and returns.
namespace comber::interpret {

void start_kernel(Wave& wave, Lanes lanes);

/// Runs up to `limit` instructions, for as long as the wave can, and says how many. A failure names the instruction.
unsigned run_turn(Wave& wave, unsigned limit);

}  // namespace comber::interpret

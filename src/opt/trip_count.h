#pragma once

#include "opt/natural_loops.h"

namespace comber::opt {

/// How often the loop's header runs at most, going by a branch in `exiting` that leaves it; zero if that is unknown or
/// more than `limit`.
///
/// Method    If the condition follows from constants and the header's phis by a few integer operations, those are run.
///           So is a pointer that steps until it meets another of the same base.
/// Cost      Proportional to the result, or to the limit.
uint32_t count_trips(const ir::Function& function, const NaturalLoops& loops, BlockId exiting, uint32_t limit);

}  // namespace comber::opt

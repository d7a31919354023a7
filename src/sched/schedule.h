#pragma once

namespace comber {
struct PassOptions;
}
namespace comber::mir {
struct Function;
}

namespace comber::sched {

/// Orders each block for occupancy first, and then for few stalls.
///
/// Requires  SSA, before allocation.
/// Ensures   the same dependences. No region needs more registers than the chosen occupancy leaves, unless it already
///           did.
/// Method    Blocks are taken from the highest pressure down, and put in a PressureOrder for as long as that can win a
///           wave or avoid a spill. What they then need sets the limit under which the ListScheduler runs;
///           list_scheduler.h has a worked example.
/// Cost      Linear, but for the logarithm of the ready lists.
void schedule(mir::Function& function, const PassOptions& options);

}  // namespace comber::sched

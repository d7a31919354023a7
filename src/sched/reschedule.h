#pragma once

namespace comber {
struct PassOptions;
}
namespace comber::mir {
struct Function;
}

namespace comber::sched {

/// Fills the stalls and wait states that allocation has left with useful work.
///
/// Requires  physical registers, before waits and nops are inserted.
/// Ensures   the same dependences.
/// Method    The ListScheduler runs on the regions that reload spilled values, or on all if a direction is asked for.
///           Then, wherever the HazardTracker would need a nop, an independent instruction from just below moves up.
/// Cost      Linear.
void reschedule(mir::Function& function, const PassOptions& options);

}  // namespace comber::sched

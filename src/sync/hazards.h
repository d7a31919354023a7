#pragma once

namespace comber::mir {
struct Function;
}

namespace comber::sync {

/// Keeps instructions as far apart as mir/hazards/rules.h demands, with the fewest nops.
///
/// Requires  physical registers, final instruction order, waits inserted.
/// Ensures   every path has its distances. An existing s_nop counts and stays.
/// Method    One forward walk with a HazardTracker; a join keeps the events of all paths. Events that cross a back edge
///           are then followed until they expire. Adding nops never shortens a distance, so nothing else is revisited.
/// Cost      Linear.
void resolve_hazards(mir::Function& function);

}  // namespace comber::sync

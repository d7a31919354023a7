#pragma once

namespace comber::mir {
struct Function;
}

namespace comber::sched {

/// Moves each export down to the next one of its block, if only arithmetic lies between. The wave then asks for the
/// export bus once, and waits for it once. Neighbouring exports are one unit from here on.
///
/// Requires  machine SSA.
void group_exports(mir::Function& function);

}  // namespace comber::sched

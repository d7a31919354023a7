#pragma once

#include "ir/pass.h"

namespace comber::opt {

/// Moves pure instructions to the blocks where they cost least, and loads to the side of a branch that needs
/// them.
///
/// Requires  the shape of control flow, uniformity, and no dead code.
/// Method    A backward sweep sinks each instruction towards its users, unless that keeps more registers alive; spare
///           ones are spent on going behind a guard, or away from a load. Then nearby blocks share equal instructions,
///           and invariants leave their loops, for as long as an estimate of the pressure stays inside the registers
///           that the function's occupancy gives it anyway. Where a loop would spill, cheap values are computed again
///           at their uses instead.
/// Cost      Linear in instructions, times the depth of loops for those that move.
void place(ir::Function& function, const ir::PassContext& context);

}  // namespace comber::opt

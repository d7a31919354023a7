#pragma once

#include "ir/pass.h"

namespace comber::opt {

/// Moves pure instructions to the blocks where they cost least, and loads to the side of a branch that needs them.
///
/// Requires  the shape of control flow, uniformity, and no dead code.
/// Method    A backward sweep sinks each instruction towards its users. Then nearby blocks share equal instructions,
///           and invariants leave their loops. All three keep an estimate of the pressure inside the registers that the
///           function's occupancy gives it anyway. Where a loop would spill, cheap values are computed again instead.
/// Cost      Linear in instructions, times the depth of loops for those that move.
void place(ir::Function& function, const ir::PassContext& context);

}  // namespace comber::opt

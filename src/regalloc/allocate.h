#pragma once

#include "mir/function.h"

namespace comber::regalloc {

/// Gives every vector value a VGPR or an AGPR, and removes vector reg_sequences and phis.
///
/// Requires  SSA form on the lanes' graph.
/// Ensures   the best occupancy that the number of live values allows. It spills only beyond the budget.
///           No write that ignores exec changes what a waiting lane needs.
/// Method    docs/internals/registers.md.
void allocate_vgprs(mir::Function& function, const mir::PassContext& context);

/// The same for SGPRs, on the wave's graph. In a callable function `ret` gains the sources that `frame` needs.
void allocate_sgprs(mir::Function& function, const mir::PassContext& context);

}  // namespace comber::regalloc

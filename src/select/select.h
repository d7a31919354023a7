#pragma once

#include "ir/pass.h"
#include "mir/function.h"

namespace comber::select {

/// Turns the mid-level IR into machine SSA on the lanes' graph.
///
/// Requires  `expand`, `shape` and `uniformity` have run.
/// Ensures   every instruction exists on the chip and obeys its operand rules. Uniform values are in SGPRs wherever
///           the scalar unit can compute them.
/// Method    One forward walk. A value is a list of dwords, so repacking costs nothing. A pattern reads past an
///           argument to that argument's own, and a backward sweep deletes whatever nothing came to read.
/// Cost      Linear.
mir::Function select_instructions(const ir::Function& function, const ir::PassContext& context);

}  // namespace comber::select

#pragma once

#include "regalloc/registers.h"

namespace comber::regalloc {

/// Proves that `after` is `before` with one side's values in registers, or fails and names the instruction.
///
/// Requires  that `after` kept the operand pool of `before`, and added its own instructions' operands beyond it.
/// Method    Symbolic execution to a fixed point: each register and slot holds a set of symbols, and every source must
///           find its own on all paths. A lane that waits loses whatever is written in all lanes meanwhile.
///           It shares no analysis with the allocator.
void check_allocation(const mir::Function& before, const mir::Function& after, const mir::PassContext& context,
                      Side side);

}  // namespace comber::regalloc

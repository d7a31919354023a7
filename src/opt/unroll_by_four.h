#pragma once

#include "ir/pass.h"

namespace comber::opt {

/// Lets the loads of four iterations overlap, in an unoptimised function's small counted loops.
///
/// Ensures   only a loop of one block is copied, with at most 32 instructions, or 128 if a pragma asks, and with none
///           that involves other lanes.
/// Method    A new loop runs four iterations at a time for as long as a fifth is certain. The old one does the rest, so
///           it keeps its exit and its results.
/// Cost      Linear.
void unroll_by_four(ir::Function& function, const ir::PassContext& context);

}  // namespace comber::opt

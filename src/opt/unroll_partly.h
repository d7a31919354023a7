#pragma once

#include "ir/pass.h"

namespace comber::opt {

/// Lets the loads of several iterations overlap, in an unoptimised function's counted loops.
///
/// Ensures   only a loop with one exit is copied, with no instruction that involves other lanes. It has one block,
///           unless a pragma asks.
/// Method    Where the count is constant, the body is repeated by a factor of it, up to 8 times and 320 instructions.
///           Otherwise a body of at most 32, or 128 if a pragma asks, gets a new loop that runs four iterations at a
///           time for as long as a fifth is certain; one of at most 12 gets loops of eight and of two. The old loop
///           does the rest, so it keeps its exit and its results.
/// Cost      Linear.
void unroll_partly(ir::Function& function, const ir::PassContext& context);

}  // namespace comber::opt

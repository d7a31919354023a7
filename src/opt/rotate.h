#pragma once

#include "ir/pass.h"

namespace comber::opt {

/// Moves the test of an unoptimised function's loops from the top to the bottom, and puts a copy before the loop.
/// An iteration then takes one branch, and lanes leave only at the latch.
///
/// Cost      Linear; a header of more than 16 instructions stays.
void rotate_loops(ir::Function& function, const ir::PassContext& context);

}  // namespace comber::opt

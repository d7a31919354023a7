#pragma once

#include "ir/pass.h"

namespace comber::opt {

/// Makes one test of those in a condition that compare the same value with constants, as the masks of stencils and of
/// padding do: `x >= 1 && y > 0 && x + 2 < 33` becomes `x - 1 < 30u && y > 0`. It takes only unoptimised functions.
///
/// Method    Each test is a range of numbers, which may wrap. An `and` intersects them, and an `or` their complements.
/// Cost      Linear: it looks only a few levels into a condition.
void join_ranges(ir::Function& function, const ir::PassContext& context);

}  // namespace comber::opt

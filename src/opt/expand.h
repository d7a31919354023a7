#pragma once

#include "ir/pass.h"

namespace comber::opt {

/// Replaces the operations that ir/data/operations.txt marks `expanded` by ones that the chip has.
///
/// Ensures   integer results are exact; division and square root are correctly rounded unless flags or aux relax them.
/// Method    One stream through the function. `frem` and missing atomics become loops.
/// Cost      A scan if nothing needs it; otherwise linear.
void expand(ir::Function& function, const ir::PassContext& context);

}  // namespace comber::opt

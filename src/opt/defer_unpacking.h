#pragma once

#include "ir/pass.h"

namespace comber::opt {

/// Moves the unpacking of a guarded load out of the guard, so that the wave need not wait for the load in there.
/// `phi(load >> 16, 0)` becomes `phi(load, 0) >> 16`.
///
/// Requires  the shape of control flow, and uniformity.
/// Method    The other side must bring a constant. A few guesses at what unpacks to it are tried by folding.
/// Cost      A scan of the phis.
void defer_unpacking(ir::Function& function, const ir::PassContext& context);

}  // namespace comber::opt

#pragma once

#include "ir/pass.h"

namespace comber::opt {

/// Lets a run of accesses step from one address although their 32-bit indices may wrap, by testing at run time that
/// none does. The accesses are written twice: stepping, and as they were, for a wave in which some lane wraps.
///
/// Requires  no dead code.
/// Ensures   the new branches are uniform.
/// Method    A run is in range if its extremes are. A block is copied only if its runs are a fair part of it.
/// Cost      A scan of most blocks, and a sort of the accesses in the others.
void guard_indices(ir::Function& function, const ir::PassContext& context);

}  // namespace comber::opt

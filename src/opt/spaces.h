#pragma once

#include "ir/pass.h"

namespace comber::opt {

/// Turns flat accesses into global, LDS or scratch ones where the address provably comes from that space.
///
/// Method    Origins flow forward through `ptr_add`, selects and phis, optimistically; never through integer
///           arithmetic. Addresses in LDS and scratch are then computed again in 32 bits, and the copy that is not used
///           goes.
/// Cost      A scan if there is no flat access; otherwise a few linear sweeps.
void infer_spaces(ir::Function& function, const ir::PassContext& context);

}  // namespace comber::opt

#pragma once

#include "ir/pass.h"

namespace comber::opt {

/// Writes an innermost loop of an unoptimised function twice, if it branches on a test that never changes and is the
/// same in all lanes. The test then picks one copy.
///
/// Ensures   only a loop of at most 100 instructions is copied, and it has at most four copies in the end.
/// Method    The test must be computed from kernel arguments, workgroup numbers and unchanging memory, so no wave is
///           split, and operations across lanes may be copied too.
/// Cost      Linear.
void unswitch_loops(ir::Function& function, const ir::PassContext& context);

}  // namespace comber::opt

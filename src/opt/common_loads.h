#pragma once

#include "ir/pass.h"

namespace comber::opt {

/// Makes before a branch of an unoptimised function the loads that both its ways begin with, so that they are in flight
/// together with those that the branch waits for. `forward` then drops the originals.
///
/// Ensures   no lane loads what it did not.
/// Cost      Linear.
void raise_common_loads(ir::Function& function, const ir::PassContext& context);

}  // namespace comber::opt

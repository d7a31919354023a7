#pragma once

#include "ir/pass.h"

namespace comber::opt {

/// If both successors of a branch begin with the same load, repeats it before the branch, where it overlaps the loads
/// that the branch waits for. `forward` then drops the originals. Only for unoptimised functions.
///
/// Ensures   no lane loads what it did not.
/// Cost      Linear.
void raise_common_loads(ir::Function& function, const ir::PassContext& context);

}  // namespace comber::opt

#pragma once

#include "ir/function.h"
#include "ir/pass.h"

namespace comber::opt {

/// Lays out anew the LDS of each kernel whose callees no longer name any. Import had to give a variable of a callable
/// function one address in all kernels.
///
/// Ensures   such a kernel holds only the variables that it may read, and never more LDS than before.
/// Cost      Nothing without `lds_variable`; otherwise linear.
void place_lds(ir::Module& module, const isa::Target& target, const PassOptions& options);

}  // namespace comber::opt

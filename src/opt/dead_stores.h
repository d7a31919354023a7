#pragma once

#include "ir/pass.h"

namespace comber::opt {

/// Drops a store of an unoptimised function that a later one of its block overwrites before anything may read it.
///
/// Method    A backward walk over each block, which remembers the next 32 stores.
/// Cost      Linear.
void drop_dead_stores(ir::Function& function, const ir::PassContext& context);

}  // namespace comber::opt

#pragma once

#include "ir/pass.h"

namespace comber::opt {

/// Names the object of a global access whose pointer import lost in a stack slot or a call, and marks loads from
/// objects that never change.
///
/// Method    Objects flow forward from kernel arguments, variables and the launch's data, as spaces do in `spaces`.
/// Cost      Nothing unless the function is unoptimised; then a few linear sweeps.
void infer_objects(ir::Function& function, const ir::PassContext& context);

}  // namespace comber::opt

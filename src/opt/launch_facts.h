#pragma once

#include "ir/pass.h"

namespace comber::opt {

/// Folds what an unoptimised kernel reads of its launch, where its attributes settle the answer: a required workgroup
/// size, and that no workgroup is partial.
///
/// Cost      Linear.
void fold_launch_facts(ir::Function& function, const ir::PassContext& context);

}  // namespace comber::opt

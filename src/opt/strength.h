#pragma once

#include "ir/pass.h"

namespace comber::opt {

/// Makes a loop's counter hold what is computed from it, where nothing else reads the counter.
///
/// Requires  the shape of control flow, uniformity, and no dead code.
/// Method    Scalings and additions of invariants move into the counter's first value and step. No counter is added, so
///           neither code nor register pressure grows.
/// Cost      Nothing without loops; otherwise linear.
void reduce_strength(ir::Function& function, const ir::PassContext& context);

}  // namespace comber::opt

#pragma once

#include "ir/pass.h"

namespace comber::opt {

/// Replaces multiplications by additions: an address that is some rows from an earlier one steps from it, and a loop's
/// counter holds what is computed from it, where nothing else reads the counter.
///
/// Requires  the shape of control flow, uniformity, and no dead code.
/// Method    Scalings and additions of invariants move into the counter's first value and step. Only a product that
///           takes the full multiplier gets a counter of its own, and a loop gets at most four.
/// Cost      Linear; a scan if there is no loop and no product of two variables.
void reduce_strength(ir::Function& function, const ir::PassContext& context);

}  // namespace comber::opt

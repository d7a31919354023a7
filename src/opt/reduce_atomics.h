#pragma once

#include "ir/pass.h"

namespace comber::opt {

/// Lets one lane do an atomic for the whole wave, when all lanes have the same address. Either they have the same
/// integer operand too, or the memory is global, the result is unused, and their operands are combined first.
///
/// Ensures   each lane gets the result that it would have had if the lanes had gone in order.
/// Method    It adds a branch, so it runs before `uniformity`, and trusts only values that no phi leads to.
/// Cost      Nothing without atomics; otherwise linear.
void reduce_atomics(ir::Function& function, const ir::PassContext& context);

}  // namespace comber::opt

#pragma once

#include "ir/pass.h"

namespace comber::opt {

/// Unrolls whole the loops of an unoptimised function that run a constant number of times.
///
/// Ensures   the function grows by at most 65,536 instructions and eight times its own.
/// Method    Inner loops first. A loop may become 700 instructions; 1,200 if it indexes LDS, 3,000 if it indexes a
///           stack slot, which can then become values, and 16,384 if a pragma asks. Its iterations are peeled one by
///           one, so the code is right whatever the count. `promote`, `forward` and `simplify` follow each round.
/// Cost      Linear in the result for each level of nesting, up to six.
void unroll_loops(ir::Function& function, const ir::PassContext& context);

}  // namespace comber::opt

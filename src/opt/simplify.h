#pragma once

#include "ir/pass.h"

namespace comber::opt {

/// Folds and numbers every value with the whole function in view, and tidies control flow.
///
/// Ensures   no dead instruction, constant branch or unreachable block; constants second in commutative operations.
/// Method    Joins straight runs of blocks and turns small diamonds into selects. A backward sweep finds the bits that
///           each value's users read; a forward one passes each instruction through the builder again, without the
///           work that only makes unread bits, and gives phis known bits. It repeats if a branch went.
/// Cost      Linear per round; one round for optimised input, and at most three.
void simplify(ir::Function& function, const ir::PassContext& context);

}  // namespace comber::opt

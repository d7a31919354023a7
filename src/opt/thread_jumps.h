#pragma once

#include "ir/pass.h"

namespace comber::opt {

/// Simplifies an unoptimised function, and leads an edge past a branch that a phi's constant decides for it. Front ends
/// write such branches for `&&` and `||`, and for leaving a scope that has clean-ups. Two tests in a row become one
/// where `join_conditions` allows.
///
/// Ensures   instructions that involve other lanes meet the same lanes: none is copied, and none is moved out of a
///           loop.
/// Cost      Linear for each of at most four rounds; a block of more than eight instructions is not copied.
void thread_jumps(ir::Function& function, const ir::PassContext& context);

}  // namespace comber::opt

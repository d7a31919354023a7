#pragma once

#include "ir/pass.h"

namespace comber::opt {

/// Moves a load of an unoptimised function out of its loop, if its address and the bytes there stay the same. What is
/// computed from such loads alone goes along.
///
/// Ensures   no lane loads what it did not: the load ran before the loop's first exit, inner loop or call. A loop keeps
///           at most 48 such dwords alive, unless each saves it eight instructions.
/// Cost      Linear. In a loop of more than 16 kinds of store, only loads of memory that never changes move.
void hoist_loads(ir::Function& function, const ir::PassContext& context);

}  // namespace comber::opt

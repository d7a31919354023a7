#pragma once

#include "ir/pass.h"

namespace comber::opt {

/// Makes pointers plain integers. From -O1 on, slots that are never alive together first share their bytes.
///
/// Ensures   there is no `ptr_add`, `int_to_ptr`, `lifetime_start` or `lifetime_end`.
/// Method    Changes instructions in place, and leaves the folding to `simplify`.
/// Cost      One scan of the instructions; two more with lifetimes or `int_to_ptr`.
void lower_pointers(ir::Function& function, const ir::PassContext& context);

}  // namespace comber::opt

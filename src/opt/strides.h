#pragma once

#include "ir/pass.h"

namespace comber::opt {

/// Where two addresses, or indices in them, differ by a constant times a uniform stride, computes the later one by
/// adding that difference to the earlier. Needs uniformity.
void step_by_strides(ir::Function& function, const ir::PassContext& context);

}  // namespace comber::opt

#pragma once

#include "ir/pass.h"

namespace comber::opt {

/// Where several divisions of a block have one divisor, and their flags allow a reciprocal, each becomes a product with
/// one shared `1 / divisor`. A lone division stays, as it rounds once and costs less.
void share_reciprocals(ir::Function& function, const ir::PassContext& context);

}  // namespace comber::opt

#pragma once

#include "ir/pass.h"

namespace comber::opt {

/// Rewrites groups of instructions where that pays only if the inner ones have no other user.
///
/// Requires  uniformity, and no dead code.
/// Ensures   products that may be contracted are fused into their sums; shuffles of whole bytes are permutes; the
///           uniform parts of a sum come together.
/// Cost      One linear stream.
void combine(ir::Function& function, const ir::PassContext& context);

}  // namespace comber::opt

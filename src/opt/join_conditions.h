#pragma once

#include "ir/pass.h"

namespace comber::opt {

/// Makes one branch of two in a row that share a successor, as `a || b` and `a && b` give, if the second test is cheap
/// and pure. Returns whether it joined any.
///
/// Requires  blocks in reverse post-order.
/// Cost      Linear.
bool join_conditions(ir::Function& function, const ir::PassContext& context);

}  // namespace comber::opt

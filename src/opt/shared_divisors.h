#pragma once

#include "ir/pass.h"

namespace comber::opt {

/// Where doubles are as fast as floats, a float division by a constant, or one of several by the same value, becomes a
/// product with the divisor's reciprocal in doubles: four instructions in place of eleven.
///
/// Ensures   every quotient is still rounded once, denormals, zeros and infinities included.
/// Method    A quotient of floats is either a float or a midpoint exactly, or at least 2^-50 of itself away from each.
///           The reciprocal is held to 80 bits in two doubles, so the product is exact in the first case, and in the
///           second it lies on the right side.
/// Cost      A scan, and a sort of each block's divisions.
void share_divisors(ir::Function& function, const ir::PassContext& context);

}  // namespace comber::opt

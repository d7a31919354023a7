#pragma once

#include "ir/builder.h"

namespace comber::import {

/// `pow` of two floats, with C's special cases. If `is_precise`, it is within 2 ulp. Otherwise the error grows with the
/// result's exponent, to about 2^-16.
ir::Value real_power(ir::Builder& b, ir::Value base, ir::Value exponent, bool is_precise, ir::Flag flags);

/// A float or a double to the power of a signed b32, by squaring. A variable exponent takes a loop.
ir::Value integer_power(ir::Builder& b, ir::Value base, ir::Value exponent, ir::Flag flags);

}  // namespace comber::import

#pragma once

#include "ir/builder.h"

// Operations across the wave whose operand is the same in all lanes. Each gives no_value if it does not apply.
namespace comber::opt {

/// The ballot of a uniform condition is not zero exactly when the condition holds, since some lane is on.
ir::Value test_uniform_ballot(ir::Builder& b, ir::Value comparison);
/// A reduction of a uniform value is that value, or its product with the number of active lanes.
ir::Value reduce_uniform_value(ir::Builder& b, ir::Value intrinsic, unsigned wave_size);

}  // namespace comber::opt

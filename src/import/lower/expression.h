#pragma once

#include "import/lower/context.h"

namespace comber::import {

/// Lowers a constant expression, or an instruction that needs nothing but its operands: one that is not a float
/// operation, a memory access, a call or control flow.
Lowered lower_expression(Context& cx, const Node& inst);

}  // namespace comber::import

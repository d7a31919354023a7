#pragma once

#include "import/lower/context.h"

// Integer instructions and intrinsics, and selects, on scalars and vectors.
namespace comber::import {

Parts integer_binary(Context& cx, ir::Op op, const Node& inst, unsigned first_operand = 0);
Parts compare_integers(Context& cx, const Node& inst);
Lowered lower_select(Context& cx, const Node& inst);
Parts integer_intrinsic(Context& cx, const Callee& callee, const Node& call);

}  // namespace comber::import

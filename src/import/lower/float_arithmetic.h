#pragma once

#include "import/lower/floats.h"

// Floating-point instructions and intrinsics, on scalars and vectors.
namespace comber::import {

Parts float_operation(Context& cx, Floats& floats, ir::Op op, const Node& inst);
Parts compare_floats(Context& cx, Floats& floats, ir::FloatPredicate predicate, const Node& inst);
Parts float_cast(Context& cx, Floats& floats, source::Opcode opcode, const Node& inst, bool saturate = false);
Parts float_intrinsic(Context& cx, Floats& floats, const Callee& callee, const Node& call);

}  // namespace comber::import

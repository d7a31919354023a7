#pragma once

#include "import/lower/accessor.h"
#include "import/lower/facts.h"
#include "import/lower/floats.h"

namespace comber::import {

/// Lowers a call of an intrinsic, or hands it to the module that does. `variable_arguments` is for `va_start`.
Lowered lower_builtin(Context& cx, Floats& floats, Accessor& accessor, Facts& facts, const Callee& callee,
                      const Node& call, ir::Value variable_arguments);

}  // namespace comber::import

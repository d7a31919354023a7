#pragma once

#include "import/lower/accessor.h"

// Variable arguments. The caller lays them out in a stack slot, each at a multiple of four bytes, and passes its
// flat address after the fixed arguments. A `va_list` is a flat pointer into that slot, which clang's own code
// advances.
namespace comber::import {

/// Gives the address to pass.
ir::Value pass_variable_arguments(Context& cx, Accessor& accessor, const Node& call);
/// `va_start`, which stores `variable_arguments`, or `va_copy`.
void set_argument_list(const SourceFunction& in, Accessor& accessor, const Node& call, bool copies,
                       ir::Value variable_arguments);

}  // namespace comber::import

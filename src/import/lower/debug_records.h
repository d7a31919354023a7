#pragma once

#include "import/lower/context.h"

namespace comber::import {

/// Fills in ir::Function::variables, once the function has been lowered. Only two cases need no help from any pass: a
/// variable in a slot at -O0, and one that gets a single value, once.
void find_variables(const Context& cx);

}  // namespace comber::import

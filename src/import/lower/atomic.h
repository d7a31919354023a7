#pragma once

#include "import/lower/accessor.h"
#include "import/lower/floats.h"

// Read-modify-write operations and fences.
namespace comber::import {

/// Gives the old value.
Parts atomic(Context& cx, Floats& floats, Accessor& accessor, ir::AtomicOp op, TypeId type, Place place, Parts value,
             Parts expected = {});
Parts read_modify_write(Context& cx, Floats& floats, Accessor& accessor, const Node& inst);
Parts compare_exchange(Context& cx, Floats& floats, Accessor& accessor, const Node& inst);
void lower_fence(Context& cx, const Node& inst);

}  // namespace comber::import

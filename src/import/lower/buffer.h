#pragma once

#include "import/lower/accessor.h"
#include "import/lower/floats.h"

// Buffer intrinsics, and transfers between LDS and global memory.
namespace comber::import {

/// A load, a store or an atomic operation.
Parts buffer_intrinsic(Context& cx, Floats& floats, Accessor& accessor, const Callee& callee, const Node& call);
/// A load whose result ends with a dword of status.
Parts load_with_status(Context& cx, Accessor& accessor, const Callee& callee, const Node& call);
void transfer(Context& cx, Accessor& accessor, const Callee& callee, const Node& call);

}  // namespace comber::import

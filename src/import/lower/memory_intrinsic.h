#pragma once

#include "import/lower/accessor.h"

// Copies, fills, and masked loads and stores.
namespace comber::import {

void copy_memory(Context& cx, Accessor& accessor, const Place& to, const Place& from, Parts length, bool may_overlap);
Parts memory_intrinsic(Context& cx, Accessor& accessor, const Callee& callee, const Node& call);

}  // namespace comber::import

#pragma once

#include "import/lower/context.h"

// Stack slots and `alloca`.
namespace comber::import {

/// Gives the slot's address. Fails if no lane could have that much stack.
ir::Value new_slot(Context& cx, uint64_t size, uint64_t alignment);
Lowered lower_alloca(Context& cx, const Node& inst, bool in_entry_block);
/// `llvm.lifetime.start` or `llvm.lifetime.end`.
void mark_lifetime(Context& cx, const Node& call, bool starts);

}  // namespace comber::import

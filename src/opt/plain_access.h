#pragma once

#include "ir/function.h"
#include "ir/properties.h"

namespace comber::opt {

/// Whether a load or store does nothing but move bytes, for this lane alone.
inline bool is_plain(const ir::Memory& memory) {
  return !memory.access.is_atomic() && !memory.access.has(AccessFlag::is_volatile) &&
         memory.access.space != Space::buffer && memory.cache == 0;
}

inline bool is_plain(const ir::Function& function, ir::Value value, ir::Op op) {
  return function[value].op == op && is_plain(function.memory[function[value].aux]);
}

/// Whether it may change any memory, or make another lane's stores visible; a plain store changes only its own bytes.
inline bool may_change_anything(const ir::Function& function, ir::Value value) {
  const ir::Op op = function[value].op;
  return is_action(op) && !is_terminator(op) && !is_lifetime_marker(op) && !is_plain(function, value, ir::Op::store) &&
         ir::has_side_effects(function, value);
}

}  // namespace comber::opt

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

/// Whether two loads give the same for the same address.
inline bool load_alike(const ir::Function& function, ir::Value a, ir::Value b) {
  const ir::Memory& first = function.memory[function[a].aux];
  const ir::Memory& second = function.memory[function[b].aux];
  return function[a].type == function[b].type && first.access.space == second.access.space &&
         first.access.bytes == second.access.bytes && first.offset == second.offset &&
         first.sign_extend == second.sign_extend && first.access.flags == second.access.flags;
}

/// Whether it is a store or an atomic that orders no other access.
inline bool writes_own_bytes(const ir::Function& function, ir::Value value) {
  if (function[value].op != ir::Op::store && function[value].op != ir::Op::atomic) return false;
  const MemoryAccess& access = function.memory[function[value].aux].access;
  return access.ordering <= Ordering::monotonic && access.space != Space::buffer;
}

/// Whether it may read or write memory, or end the wave.
inline bool may_touch_memory(const ir::Function& function, ir::Value value) {
  const ir::Op op = function[value].op;
  return is_action(op) && !is_terminator(op) && !is_lifetime_marker(op) &&
         ir::behaviour(function, value) >= ir::Behaviour::reads;
}

/// Whether it may change any memory, or make another lane's stores visible.
inline bool may_change_anything(const ir::Function& function, ir::Value value) {
  const ir::Op op = function[value].op;
  // No other lane writes this lane's stack, so even a volatile load from it synchronises with nothing.
  if (op == ir::Op::load && function.memory[function[value].aux].access.space == Space::scratch) return false;
  return is_action(op) && !is_terminator(op) && !is_lifetime_marker(op) && !writes_own_bytes(function, value) &&
         ir::has_side_effects(function, value);
}

}  // namespace comber::opt

#include "ir/scalar_load.h"

namespace comber::ir {

bool may_use_scalar_cache(const Function& function, Value value) {
  if (function[value].op != Op::load || function[value].divergent()) return false;
  const Memory& memory = function.memory[function[value].aux];
  const MemoryAccess& access = memory.access;
  if (access.is_atomic() || access.has(AccessFlag::is_volatile) || memory.cache != 0) return false;
  return access.space == Space::constant || (access.space == Space::global && access.has(AccessFlag::invariant));
}

bool is_scalar_load(const Function& function, Value value) {
  if (!may_use_scalar_cache(function, value)) return false;
  const Memory& memory = function.memory[function[value].aux];
  if (memory.access.bytes >= 4) return memory.access.align_log2 >= 2;
  // The dword around a narrow load could reach past the end of a buffer, but not of the runtime's aligned structures.
  const Inst& lane = function[function.arg(value, 1)];
  const bool inside_dword = memory.access.bytes + (memory.offset & 3) <= 4 && lane.op == Op::constant && lane.aux == 0;
  return inside_dword && function[function.arg(value, 0)].op == Op::input;
}

}  // namespace comber::ir

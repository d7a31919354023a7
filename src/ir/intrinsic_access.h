#pragma once

#include "ir/function.h"

// An intrinsic that only reads through one pointer, such as a transposing load, may describe its access.
// The upper half of its aux is then an index into Function::memory, plus one.
namespace comber::ir {

inline constexpr unsigned intrinsic_access_shift = 16;

/// Null if the intrinsic has no description.
inline const Memory* intrinsic_access(const Function& function, Value value) {
  const uint32_t number = function[value].aux >> intrinsic_access_shift;
  return number != 0 ? &function.memory[number - 1] : nullptr;
}

/// Adds the description, and gives what to add to the intrinsic's aux: zero if there is no room.
inline uint32_t add_intrinsic_access(Function& function, const Memory& memory) {
  if (function.memory.size() + 1 >= 1U << intrinsic_access_shift) return 0;
  function.memory.push_back(memory);
  return static_cast<uint32_t>(function.memory.size()) << intrinsic_access_shift;
}

}  // namespace comber::ir

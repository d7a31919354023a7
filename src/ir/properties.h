#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "ir/function.h"
#include "ir/intrinsics.h"

namespace comber::ir {

inline std::string_view name(Op op) { return info(op).name; }
std::optional<Op> find_op(std::string_view name);

Behaviour behaviour_of_special(const Function& function, const Inst& inst);

/// What one instruction may do. A phi counts as `convergent`, a terminator as `ordered`.
inline Behaviour behaviour(const Function& function, Value value) {
  const Inst& inst = function[value];
  if (!is_action(inst.op) && !inst.has(Flag::reads_mode | Flag::may_raise | Flag::assumed)) {
    return info(inst.op).behaviour;
  }
  return behaviour_of_special(function, inst);
}

/// It may be merged with an equal instruction, and run wherever its arguments are available.
inline bool is_pure(const Function& function, Value value) { return behaviour(function, value) == Behaviour::pure; }
/// It must stay even if nothing uses its result.
inline bool has_side_effects(const Function& function, Value value) {
  return behaviour(function, value) >= Behaviour::writes;
}

/// Whether it reads its address in the other lanes of its quad, which must have computed it and be on.
inline bool takes_derivatives(const Function& function, Value value) {
  return is_image(function[value].op) && function.memory[function[value].aux].image.takes_derivatives();
}

/// Whether lanes may get different results from equal arguments, never do, or neither. Phis follow their arguments.
Uniformity uniformity(const Function& function, Value value);

/// The predicate that gives the same result with the operands exchanged.
IntPredicate swapped(IntPredicate predicate);
FloatPredicate swapped(FloatPredicate predicate);
IntPredicate inverse(IntPredicate predicate);
constexpr FloatPredicate inverse(FloatPredicate predicate) {
  return static_cast<FloatPredicate>(15 - static_cast<unsigned>(predicate));
}
constexpr bool is_signed(IntPredicate predicate) { return predicate >= IntPredicate::slt; }

}  // namespace comber::ir

#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "ir/function.h"
#include "ir/intrinsics.h"

namespace comber::ir {

struct OpInfo {
  const char* name;     ///< As spelt in `Op`.
  Behaviour behaviour;  ///< At its mildest: the instruction's flags, access or intrinsic may say more.
  bool commutative;     ///< In its first two arguments.
};

extern const std::array<OpInfo, op_count> op_infos;
inline const OpInfo& info(Op op) { return op_infos[static_cast<unsigned>(op)]; }
inline std::string_view name(Op op) { return info(op).name; }
std::optional<Op> find_op(std::string_view name);

inline bool is_commutative(Op op) { return info(op).commutative; }
constexpr bool is_terminator(Op op) { return op >= Op::jump; }
/// Whether aux indexes Function::memory.
constexpr bool is_memory(Op op) { return op >= Op::load && op <= Op::fence; }
/// Constants and undefs are in no block.
constexpr bool is_floating(Op op) { return op <= Op::undef; }

Behaviour behaviour_of_special(const Function& function, const Inst& inst);

/// What one instruction may do. A phi counts as `convergent`, a terminator as `ordered`.
inline Behaviour behaviour(const Function& function, Value value) {
  const Inst& inst = function[value];
  if (inst.op < Op::load && !inst.has(Flag::reads_mode | Flag::may_raise)) {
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

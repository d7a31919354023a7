#pragma once

#include <cstdint>
#include <optional>

#include "ir/function.h"
#include "ir/known_bits.h"

namespace comber::ir {

/// Questions that rewriting rules ask about values.
class Matcher {
 public:
  explicit Matcher(const Function& function) : function_(function) {}

  /// False for an instruction that rules must not look into, since it has a mode of its own.
  [[nodiscard]] bool is(Value value, Op op) const {
    return function_[value].op == op &&
           !function_[value].has(Flag::reads_mode | Flag::may_raise | Flag::needs_denormals);
  }
  [[nodiscard]] Value arg(Value value, unsigned position) const { return function_.arg(value, position); }
  [[nodiscard]] Type type(Value value) const { return function_[value].type; }
  [[nodiscard]] unsigned width(Value value) const { return bit_width(type(value)); }
  [[nodiscard]] uint32_t aux(Value value) const { return function_[value].aux; }
  [[nodiscard]] Flag flags(Value value) const { return function_[value].flags & ~(Flag::divergent | Flag::assumed); }
  [[nodiscard]] bool divergent(Value value) const { return function_[value].divergent(); }

  [[nodiscard]] bool is_constant(Value value) const { return function_[value].op == Op::constant; }
  [[nodiscard]] uint64_t bits(Value constant) const { return function_[constant].bits(); }
  [[nodiscard]] bool equals(Value value, uint64_t number) const {
    return is_constant(value) && bits(value) == (number & type_mask(type(value)));
  }
  /// Whether `value` is `op` with a constant second argument, which `immediate` then gives.
  [[nodiscard]] bool is_imm(Value value, Op op) const { return is(value, op) && is_constant(arg(value, 1)); }
  [[nodiscard]] uint64_t immediate(Value value) const { return bits(arg(value, 1)); }
  /// The amount of a shift by a constant.
  [[nodiscard]] unsigned amount(Value shift) const { return immediate(shift) & (width(shift) - 1); }
  [[nodiscard]] bool is_not(Value value) const { return is(value, Op::bit_xor) && equals(arg(value, 1), ~uint64_t{0}); }
  [[nodiscard]] bool is_negation(Value value) const { return is(value, Op::sub) && equals(arg(value, 0), 0); }
  [[nodiscard]] bool is_extension(Value value, Op op, Type from) const {
    return is(value, op) && type(arg(value, 0)) == from;
  }

  [[nodiscard]] const KnownBits& known(Value value) const { return function_.known[value]; }
  /// The largest unsigned value, which is also the mask of the bits that may be set.
  [[nodiscard]] uint64_t most(Value value) const { return unsigned_max(known(value), width(value)); }
  [[nodiscard]] bool non_negative(Value value) const { return is_non_negative(known(value), width(value)); }
  [[nodiscard]] bool fits_u24(Value value) const { return most(value) >> 24 == 0; }
  [[nodiscard]] bool fits_u32(Value value) const { return most(value) >> 32 == 0; }
  [[nodiscard]] bool fits_i32(Value value) const { return known(value).sign_bits + 32U > width(value); }
  [[nodiscard]] bool disjoint(Value a, Value b) const { return (most(a) & most(b)) == 0; }

 protected:
  const Function& function_;
};

}  // namespace comber::ir

#pragma once

#include "ir/builder.h"
#include "ir/evaluate.h"
#include "ir/formulas.h"
#include "ir/match.h"

namespace comber::ir {

/// What generated rules stand on while they try one node. A derived class includes its rules, and adds the methods
/// that their guards ask about cost. Proofs assume nothing of those; they do rely on the methods here.
class RuleSet : public Matcher {
 protected:
  using Number = formula::Number;

  RuleSet(Builder& builder, const Node& node) : Matcher(builder.function()), b_(builder), node_(node) {}

  [[nodiscard]] formula::Facts facts(Value value) const {
    const KnownBits& bits = known(value);
    return {bits.zero, bits.one, bits.sign_bits, width(value)};
  }
  [[nodiscard]] Number one(Value value) const { return known(value).one; }
  [[nodiscard]] Number sign_bits(Value value) const { return known(value).sign_bits; }
  [[nodiscard]] Number width_of(Value value) const { return width(value); }
  [[nodiscard]] bool defined(Value value) const { return known(value).defined; }
  [[nodiscard]] Number flag_bits(Value value) const { return to_bits(flags(value)); }
  [[nodiscard]] Number root_flags() const { return to_bits(node_.flags); }

  [[nodiscard]] bool keeps_denormals(Value value) const { return keeps_denormals(type(value)); }
  [[nodiscard]] bool keeps_denormals(Type real) const {
    const FloatMode& mode = b_.mode();
    return real == Type::b32 ? mode.denormals_f32 == 3 && !mode.dynamic_f32
                             : mode.denormals_f16_f64 == 3 && !mode.dynamic_f16_f64;
  }
  [[nodiscard]] bool is_real(Value value, double number) const {
    return is_constant(value) && bits(value) == from_real(type(value), number);
  }
  [[nodiscard]] FloatUnit ieee() const {
    return {bit_width(node_.type), bit_width(node_.type), {}, Rounding::nearest_even};
  }

  Builder& b_;
  const Node& node_;
};

}  // namespace comber::ir

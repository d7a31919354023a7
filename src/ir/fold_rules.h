#pragma once

#include "ir/builder.h"
#include "ir/match.h"

namespace comber::ir {

/// The builder's rewriting rules, applied to one node whose arguments are not all constant. Each returns a value that
/// equals the node, or no_value. No rule knows how often a value is used, so none may make code longer when the
/// node's arguments have other users; and none makes an operation that `expand` removes from one that it keeps.
class Folder : public Matcher {
 public:
  Folder(Builder& builder, Node& node)
      : Matcher(builder.function()), b_(builder), node_(node), x_(node.args[0]), y_(node.args[1]) {}

  Value run();

 private:
  // fold_arithmetic.cpp
  Value add();
  Value sub();
  Value mul();
  Value min_max();
  Value division();
  Value icmp();
  Value icmp_with_constant(IntPredicate predicate);
  Value select();
  Value select_on_comparison();

  // fold_bits.cpp
  Value logic();
  Value logic_identity();
  Value logic_with_constant();
  Value logic_on_booleans();
  Value funnel(Value left, Value right);
  Value shift();
  Value shift_of_shift(unsigned count);
  Value wide_shift(unsigned count);
  Value field();

  // fold_packing.cpp
  Value extract();
  Value extract_half();
  Value extend();
  Value trunc16();
  Value pack16();

  // fold_float.cpp
  Value float_sum();
  Value float_product();
  Value float_sign();
  Value fcmp();
  Value conversion();
  Value select_of_conversion();
  Value canonicalize();

  Value constants();
  Value intrinsic();

  Value constant(uint64_t number) { return b_.constant(node_.type, number); }
  /// The node's operation on other arguments, without its flags.
  Value again(Value a, Value b) { return b_.binary(node_.op, a, b); }
  [[nodiscard]] bool has(Flag flag) const { return has_any(node_.flags, flag); }
  [[nodiscard]] bool is_wide() const { return node_.type == Type::b64; }
  [[nodiscard]] bool is_real(Value value, double number) const;
  /// Whether a b64 is built from halves that are simpler than the whole.
  [[nodiscard]] bool has_halves(Value value) const {
    return is(value, Op::concat) || is(value, Op::zext) || is_constant(value);
  }

  Builder& b_;
  Node& node_;
  const Value x_;
  const Value y_;
};

}  // namespace comber::ir

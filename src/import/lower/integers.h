#pragma once

#include <vector>

#include "import/lower/parts.h"

namespace comber::import {

struct FixedPoint {
  bool is_signed;
  bool divides;
  bool saturates;
};

/// Arithmetic on scalar integers of any width, each given as its one part or its limbs.
/// Operands have equal widths, and so has the result, unless a comment says otherwise. Where a result rests
/// on two readings of one operand, that is frozen, since each reading of `undef` may differ.
class Integers {
 public:
  Integers(ir::Builder& builder, Packer& packer) : b_(builder), packer_(packer) {}

  /// `value` is sign-extended to the width.
  Parts constant(unsigned width, int64_t value);
  Parts resize(Parts a, unsigned width, bool is_signed);
  /// Arithmetic, logic, shifts, minimum, maximum and saturating operations.
  Parts binary(ir::Op op, Parts a, Parts b, ir::Flag flags = ir::Flag::none) {
    return a.size() == 1 ? packer_.one(binary(op, a[0], b[0], flags)) : wide_binary(op, a, b);
  }
  Part binary(ir::Op op, Part a, Part b, ir::Flag flags = ir::Flag::none);
  ir::Value compare(ir::IntPredicate predicate, Parts a, Parts b);
  ir::Value is_negative(Parts a);
  Parts choose(ir::Value condition, Parts a, Parts b);
  Parts negate_if(ir::Value condition, Parts a);

  Parts absolute(Parts a);
  /// Whether `add`, `sub` or `mul` overflows, given its wrapped result.
  ir::Value overflows(ir::Op op, bool is_signed, Parts a, Parts b, Parts result);
  Parts saturating_shift(Parts a, Parts amount, bool is_signed);
  Parts funnel_shift(Parts high, Parts low, Parts amount, bool left);
  /// `scale` is the number of bits after the point.
  Parts fixed_point(Parts a, Parts b, unsigned scale, FixedPoint kind);
  Parts carryless_product(Parts a, Parts b);
  Parts swap_bytes(Parts a);
  Parts reverse_bits(Parts a);
  /// A b32: `popcount`, `leading_zeros` or `trailing_zeros`. Zero has as many zeros as bits, if `zero_matters`.
  ir::Value count_bits(ir::Op op, Parts a, bool zero_matters = true);
  /// From a b32 or b64 of any width.
  Parts from_unsigned(ir::Value value, unsigned width);

  /// To a half, float or double.
  ir::Value to_float(Parts a, ir::Type type, bool is_signed, ir::Flag flags);
  /// To a float or double that is exact, or rounded to odd, so that it may be rounded again to a bfloat.
  ir::Value to_odd_float(Parts a, bool is_signed, ir::Flag flags);
  Parts from_float(ir::Value value, unsigned width, bool is_signed, bool saturate, ir::Flag flags);

 private:
  /// A wide integer in b64 values, the last one extended.
  using Words = std::vector<ir::Value>;

  Part boolean_binary(ir::Op op, Part a, Part b);
  Part shift(ir::Op op, Part a, Part amount, ir::Flag flags);
  ir::Value binary_high(bool is_signed, Part a, Part b);
  Parts saturate(ir::Op op, Parts a, Parts b);
  Parts signed_limit(ir::Value negative, unsigned width);

  Words to_words(Parts a, bool is_signed);
  Parts from_words(const Words& words, unsigned width);
  Parts wide_binary(ir::Op op, Parts a, Parts b);
  Words add_words(ir::Op op, const Words& a, const Words& b);
  Words multiply_words(const Words& a, const Words& b);
  Words shift_words_by(ir::Op op, const Words& words, unsigned amount);
  Words shift_words(ir::Op op, Words words, ir::Value amount);
  ir::Value compare_words(ir::IntPredicate predicate, const Words& a, const Words& b);
  [[nodiscard]] std::optional<unsigned> exact_log2(Parts a) const;
  Parts divide_by_power_of_two(ir::Op op, Parts a, unsigned power);
  Parts wide_divide(Parts a, Parts b, bool remainder);
  /// A wide integer as `top * 2^scale`, where the b64 `top` is rounded to odd.
  struct Scaled {
    ir::Value top;
    ir::Value scale;
  };
  Scaled significant_word(Parts a, bool is_signed);
  Parts wide_from_float(ir::Value value, unsigned width, bool is_signed, bool saturate, ir::Flag flags);

  ir::Builder& b_;
  Packer& packer_;
};

}  // namespace comber::import

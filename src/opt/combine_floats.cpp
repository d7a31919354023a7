// Contraction and the other rules of `combine` for floats.
#include <limits>

#include "ir/evaluate.h"
#include "opt/combiner.h"

namespace comber::opt {

bool Combiner::may_contract(Value value) const {
  return contract_ == FpContract::fast || (contract_ == FpContract::standard && f_[value].has(Flag::contract));
}

/// The product that an argument of `sum` is, or negates; no_value if they may not fuse.
Value Combiner::product_in(Value sum, unsigned position) const {
  const bool is_packed = is(sum, Op::pk_fadd);
  Value term = arg(sum, position);
  if (is(term, is_packed ? Op::pk_fneg : Op::fneg)) term = arg(term, 0);
  if (!is(term, is_packed ? Op::pk_fmul : Op::fmul) || !may_contract(sum) || !may_contract(term)) return no_value;
  return f_.blocks[f_[term].block].loop_header == f_.blocks[f_[sum].block].loop_header ? term : no_value;
}

Value Combiner::contract(Value sum) {
  unsigned position = 0;
  Value product = no_value;
  for (unsigned side = 0; side < 2; ++side) {
    const Value candidate = product_in(sum, side);
    if (!will_fuse(candidate)) continue;
    if (product != no_value && uses_[candidate] >= uses_[product]) continue;
    product = candidate;
    position = side;
  }
  if (product == no_value) return no_value;
  const bool is_packed = is(sum, Op::pk_fadd);
  const bool subtracts = is(sum, Op::fsub);
  const bool is_negated = (arg(sum, position) != product) != (subtracts && position == 1);
  std::array factors{arg(product, 0), arg(product, 1)};
  Value& signed_factor = factors[is_constant(factors[1]) && !is_packed ? 1 : 0];
  if (is_negated) signed_factor = b_.unary(is_packed ? Op::pk_fneg : Op::fneg, signed_factor);
  const Value other = arg(sum, 1 - position);
  const Value addend = subtracts && position == 0 ? b_.unary(Op::fneg, other) : other;
  return b_.ternary(is_packed ? Op::pk_fma : Op::fma, factors[0], factors[1], addend, flags(sum) & flags(product));
}

/// A source can be negated for nothing, and a result cannot.
Value Combiner::negate_inside(Value value) {
  if (!is_sole_use(value) || f_[value].block != b_.block() || aux(value) != 0) return no_value;
  const auto negated = [&](unsigned position) { return b_.unary(Op::fneg, arg(value, position)); };
  const bool feeds_sum = value < fusing_users_.size() && fusing_users_[value] != 0;
  if (is(value, Op::fmul) && !feeds_sum) return b_.binary(Op::fmul, arg(value, 0), negated(1), flags(value));
  if (!f_[value].has(Flag::no_signed_zeros)) return no_value;
  if (is(value, Op::fsub)) return b_.binary(Op::fsub, arg(value, 1), arg(value, 0), flags(value));
  if (!is(value, Op::fma)) return no_value;
  const Value factor = negated(1);
  return b_.ternary(Op::fma, arg(value, 0), factor, negated(2), flags(value));
}

/// Choosing between two small exponents is cheaper than choosing between two doubles.
Value Combiner::scale_double(Value product) {
  const Value factor = arg(product, 1);
  if (type(product) != Type::b64 || !is(factor, Op::concat) || !equals(arg(factor, 0), 0) || !is_sole_use(factor))
    return no_value;
  const Value choice = arg(factor, 1);
  const auto is_power = [&](Value high) {
    return is_constant(high) && (bits(high) & 0x800fffff) == 0 && (bits(high) >> 20) - 1 < 2046;
  };
  if (!is(choice, Op::select) || !is_power(arg(choice, 1)) || !is_power(arg(choice, 2))) return no_value;
  if (will_fuse(product)) return no_value;
  const auto exponent = [&](unsigned position) {
    return b_.b32(static_cast<uint32_t>(bits(arg(choice, position)) >> 20) - 1023);
  };
  const Value if_true = exponent(1);
  const Value power = b_.select(arg(choice, 0), if_true, exponent(2));
  return b_.binary(Op::ldexp, arg(product, 0), power);
}

/// The x of `min(x - floor(x), the largest number below one)`, or no_value.
Value Combiner::fraction_of(Value value) const {
  if (!is(value, Op::fmin) || !equals(arg(value, 1), ir::from_real(type(value), 1) - 1)) return no_value;
  const Value difference = arg(value, 0);
  if (!is(difference, Op::fsub) || !is(arg(difference, 1), Op::floor)) return no_value;
  return arg(arg(difference, 1), 0) == arg(difference, 0) ? arg(difference, 0) : no_value;
}

/// OpenCL's `fract`, without NaNs, or with its tests for an infinity and a NaN.
Value Combiner::fraction(Value value) {
  using ir::FloatPredicate;
  if (is(value, Op::fmin)) {
    const Value x = f_[value].has(Flag::no_nans) ? fraction_of(value) : no_value;
    return x != no_value ? b_.unary(Op::hw_fract, x) : no_value;
  }
  const auto tests = [&](Value select, FloatPredicate predicate) {
    return is(select, Op::select) && is_imm(arg(select, 0), Op::fcmp) &&
           aux(arg(select, 0)) == static_cast<uint32_t>(predicate);
  };
  const Value inner = arg(value, 2);
  if (!tests(value, FloatPredicate::oeq) || !tests(inner, FloatPredicate::uno)) return no_value;
  const Value x = fraction_of(arg(inner, 2));
  const Value size = arg(arg(value, 0), 0);
  if (x != arg(inner, 1) || arg(arg(inner, 0), 0) != x || immediate(arg(inner, 0)) != 0 || !is(size, Op::fabs) ||
      arg(size, 0) != x ||
      immediate(arg(value, 0)) != ir::from_real(type(x), std::numeric_limits<double>::infinity())) {
    return no_value;
  }
  return b_.select(arg(value, 0), arg(value, 1), b_.unary(Op::hw_fract, x));
}

}  // namespace comber::opt

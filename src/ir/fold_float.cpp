// Rules for floats. As in LLVM, an operation that changes nothing need not quiet a NaN or flush a denormal.
#include <cmath>

#include "ir/evaluate.h"
#include "ir/fold_rules.h"

namespace comber::ir {

bool Folder::is_real(Value value, double number) const {
  return is_constant(value) && bits(value) == from_real(type(value), number);
}

Value Folder::float_sum() {
  const bool is_add = node_.op == Op::fadd;
  if (is_constant(y_)) {
    if (!is_add) return b_.binary(Op::fadd, x_, b_.unary(Op::fneg, y_), node_.flags);
    if (is_real(y_, -0.0) || (bits(y_) == 0 && has(Flag::no_signed_zeros))) return x_;
  }
  if (is(y_, Op::fneg)) return b_.binary(is_add ? Op::fsub : Op::fadd, x_, arg(y_, 0), node_.flags);
  if (is_add) return is(x_, Op::fneg) ? b_.binary(Op::fsub, y_, arg(x_, 0), node_.flags) : no_value;
  return is_real(x_, -0.0) || (equals(x_, 0) && has(Flag::no_signed_zeros)) ? b_.unary(Op::fneg, y_) : no_value;
}

Value Folder::float_product() {
  Node changed = node_;
  if (node_.op == Op::fma && is_real(node_.args[2], -0.0)) return b_.binary(Op::fmul, x_, y_, node_.flags);
  if (is(x_, Op::fneg) && (is(y_, Op::fneg) || is_constant(y_))) {
    changed.args[0] = arg(x_, 0);
    changed.args[1] = b_.unary(Op::fneg, y_);
    return b_.make(changed);
  }
  if (!is_constant(y_)) return no_value;
  const double factor = to_real(node_.type, bits(y_));
  if (std::fabs(factor) == 1) {
    const Value product = factor > 0 ? x_ : b_.unary(Op::fneg, x_);
    return node_.op == Op::fma ? b_.binary(Op::fadd, product, node_.args[2], node_.flags) : product;
  }
  if (node_.op != Op::fdiv) return no_value;
  // The reciprocal and the divisor must both be normal numbers.
  const int largest = node_.type == Type::b16 ? 13 : node_.type == Type::b32 ? 125 : 1021;
  if (!std::isnormal(factor) || std::abs(std::ilogb(factor)) > largest) return no_value;
  const bool is_exact = std::fabs(factor) == std::ldexp(1.0, std::ilogb(factor));
  const bool may_round_twice = has(Flag::reciprocal | Flag::approximate) || node_.aux >= 3;
  if (!is_exact && !may_round_twice) return no_value;
  return b_.binary(Op::fmul, x_, b_.real(node_.type, 1 / factor), node_.flags);
}

Value Folder::float_sign() {
  if (node_.op == Op::fneg || node_.op == Op::pk_fneg) return is(x_, node_.op) ? arg(x_, 0) : no_value;
  if (is(x_, Op::fneg) || is(x_, Op::fabs) || is(x_, Op::copysign)) {
    Node changed = node_;
    changed.args[0] = arg(x_, 0);
    return b_.make(changed);
  }
  if (node_.op == Op::fabs) return non_negative(x_) ? x_ : no_value;
  if (non_negative(y_)) return b_.unary(Op::fabs, x_);
  return is_constant(y_) ? b_.unary(Op::fneg, b_.unary(Op::fabs, x_)) : no_value;
}

Value Folder::fcmp() {
  const auto predicate = static_cast<FloatPredicate>(node_.aux);
  if (predicate == FloatPredicate::never || predicate == FloatPredicate::always) return constant(node_.aux);
  if (predicate != FloatPredicate::ord && predicate != FloatPredicate::uno) return no_value;
  return has(Flag::no_nans) ? b_.b1(predicate == FloatPredicate::ord) : no_value;
}

Value Folder::conversion() {
  if (node_.op == Op::fconvert) {
    if (node_.type == type(x_)) return x_;
    const bool undoes_widening = is(x_, Op::fconvert) && type(arg(x_, 0)) == node_.type && type(x_) > node_.type;
    return undoes_widening ? arg(x_, 0) : no_value;
  }
  if (node_.op == Op::fptosi || node_.op == Op::fptoui) {
    return is(x_, Op::ftrunc) ? b_.convert(node_.op, node_.type, arg(x_, 0), node_.flags) : no_value;
  }
  if (type(x_) == Type::b64) {
    if (fits_u32(x_)) return b_.convert(Op::uitofp, node_.type, b_.low(x_));
    return node_.op == Op::sitofp && fits_i32(x_) ? b_.convert(Op::sitofp, node_.type, b_.low(x_)) : no_value;
  }
  if (is_extension(x_, Op::zext, Type::b1)) return b_.select(arg(x_, 0), b_.real(node_.type, 1), constant(0));
  return node_.op == Op::sitofp && non_negative(x_) ? b_.convert(Op::uitofp, node_.type, x_) : no_value;
}

/// OpenCL's saturating conversion clamps and then selects the limits, which the conversion does by itself.
Value Folder::select_of_conversion() {
  constexpr double largest = 0x1p31 - 0x1p7;
  const Value x = arg(x_, 0);
  const Value clamped = arg(node_.args[2], 0);
  if (node_.type != Type::b32 || type(x) != Type::b32) return no_value;
  const auto is_raised = [&](Value value) {
    return is(value, Op::fmax) && arg(value, 0) == x && is_real(arg(value, 1), -0x1p31);
  };
  const auto tests = [&](FloatPredicate predicate, double limit) {
    return aux(x_) == static_cast<uint32_t>(predicate) && is_real(arg(x_, 1), limit);
  };
  if (tests(FloatPredicate::olt, -0x1p31) && equals(y_, 0x80000000) && is_raised(clamped)) return node_.args[2];
  const bool is_lowered = is(clamped, Op::fmin) && is_real(arg(clamped, 1), largest) && is_raised(arg(clamped, 0));
  if (!is_lowered || !tests(FloatPredicate::ogt, largest) || !equals(y_, 0x7fffffff)) return no_value;
  return b_.convert(Op::fptosi, Type::b32, arg(clamped, 0));
}

Value Folder::canonicalize() {
  for (const Op op : {Op::fadd, Op::fsub, Op::fmul, Op::fma, Op::fcanonicalize, Op::fconvert, Op::sitofp, Op::uitofp}) {
    if (is(x_, op)) return x_;
  }
  return no_value;
}

}  // namespace comber::ir

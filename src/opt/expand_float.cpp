// Division, square root and remainder of floats.
#include <array>
#include <limits>

#include "ir/evaluate.h"
#include "ir/match.h"
#include "opt/expansions.h"

namespace comber::opt {
namespace {

using ir::Builder;
using ir::FloatPredicate;

Value widen(Builder& b, Value half) { return b.convert(Op::fconvert, Type::b32, half); }
Value exponent(Builder& b, Value x) { return b.convert(Op::frexp_exponent, Type::b32, x); }
Value ldexp(Builder& b, Value x, Value power) { return b.binary(Op::ldexp, x, power); }
Value either(Builder& b, Value condition, int32_t number) { return b.select(condition, b.b32(number), b.b32(0)); }

/// One Newton step towards 1 / d.
Value refine_reciprocal(Builder& b, Value d, Value r) { return fma(b, residual(b, d, r, b.real(b.type(d), 1)), r, r); }

/// 1 or -1 if `x` is that constant, and otherwise 0.
int unit_sign(const Builder& b, Value x) {
  const double number = ir::to_real(b.type(x), b.constant_bits(x).value_or(0));
  return number == 1 ? 1 : number == -1 ? -1 : 0;
}

/// `n * inverse`. The product with 1 or -1 is left out: it could only flush a denormal, which `inverse` has been
/// through.
Value times_inverse(Builder& b, Value n, Value inverse, Flag flags) {
  const int sign = unit_sign(b, n);
  return sign > 0 ? inverse : sign < 0 ? fneg(b, inverse) : b.binary(Op::fmul, n, inverse, flags);
}

/// `div_fixup` reads the quotient as an input, and so may flush a result that must be kept.
Value fix_quotient(Builder& b, const ir::ModeRegister& mode, Value quotient, Value d, Value n) {
  constexpr uint32_t denormal = 0x090;
  const Value fixed = b.ternary(Op::div_fixup, quotient, d, n);
  if (!mode.may_keep_only_results(b.type(n))) return fixed;
  return b.select(b.op(Op::fclass, Type::b1, {quotient, b.b32(denormal)}), quotient, fixed);
}

/// The hardware's division steps. All but the last must round to nearest and keep denormals. The last adds the exact
/// remainder's share to a quotient, and so rounds rightly in any mode (Markstein, 1990).
Value divide_exactly(Builder& b, const ir::ModeRegister& mode, Value n, Value d) {
  const Type type = b.type(n);
  const Value divisor = b.ternary(Op::div_scale, d, d, n);
  const Value dividend = b.ternary(Op::div_scale, n, d, n);
  const Value was_scaled = b.convert(Op::div_scale_flag, Type::b1, dividend);
  const auto steps = [&](Flag flags) {
    const auto step = [&](Value x, Value y, Value z) { return b.ternary(Op::fma, x, y, z, flags); };
    const Value minus_divisor = fneg(b, divisor);
    Value inverse = b.unary(Op::hw_rcp, divisor, flags & Flag::reads_mode);
    for (unsigned i = 0; i < dwords(type); ++i)
      inverse = step(step(minus_divisor, inverse, b.real(type, 1)), inverse, inverse);
    Value quotient = b.binary(Op::fmul, dividend, inverse, flags);
    // A directed rounding needs a quotient that is exact wherever it can be.
    if (type == Type::b32 || mode.is_changed())
      quotient = step(step(minus_divisor, quotient, dividend), inverse, quotient);
    return std::array{step(minus_divisor, quotient, dividend), inverse, quotient};
  };
  constexpr uint32_t nearest_with_denormals = 0xf0;
  // Where the mode is known, the `mode` pass switches it for floats, which leaves the scheduler free.
  const auto [error, inverse, quotient] =
      type == Type::b32 && mode.known(ir::mode_field::rounding_and_denormals) ? steps(Flag::needs_denormals)
      : type == Type::b64 && mode.denormals(type) == ir::keeps_denormals
          ? steps(Flag::none)
          : mode.with(ir::mode_field::rounding_and_denormals, b.b32(nearest_with_denormals), steps);
  return fix_quotient(b, mode, b.op(Op::div_fmas, type, {error, inverse, quotient, was_scaled}), d, n);
}

/// A quotient of halves is a half or a midpoint exactly, or further from both than the refined float's error.
Value divide_halves(Builder& b, const ir::ModeRegister& mode, Value n, Value d) {
  const Value dividend = widen(b, n);
  const Value divisor = widen(b, d);
  const Value inverse = b.unary(Op::hw_rcp, divisor);
  const Value quotient = mode.with(ir::mode_field::rounding_f32, b.b32(0), [&](Flag) {
    const Value rough = fmul(b, dividend, inverse);
    return fma(b, residual(b, divisor, rough, dividend), inverse, rough);
  });
  return fix_quotient(b, mode, b.convert(Op::fconvert, Type::b16, quotient), d, n);
}

/// Within 1 ulp, denormals included.
Value scaled_reciprocal(Builder& b, const ir::ModeRegister& mode, Value d) {
  if (mode.denormals(Type::b32) == 0) return b.unary(Op::hw_rcp, d);
  return ldexp(b, b.unary(Op::hw_rcp, b.unary(Op::frexp_mantissa, d)), b.neg(exponent(b, d)));
}

/// Within 2.5 ulp.
Value divide_roughly(Builder& b, const ir::ModeRegister& mode, Value n, Value d) {
  if (mode.denormals(Type::b32) == 0) {
    const Value is_huge = b.fcmp(FloatPredicate::ogt, b.unary(Op::fabs, d), b.real(Type::b32, 0x1p96));
    const Value scale = b.select(is_huge, b.real(Type::b32, 0x1p-32), b.real(Type::b32, 1));
    return fmul(b, scale, fmul(b, n, b.unary(Op::hw_rcp, fmul(b, d, scale))));
  }
  const Value inverse = b.unary(Op::hw_rcp, b.unary(Op::frexp_mantissa, d));
  return ldexp(b, fmul(b, b.unary(Op::frexp_mantissa, n), inverse), b.sub(exponent(b, n), exponent(b, d)));
}

Value divide_approximately(Builder& b, Value n, Value d, Flag flags) {
  const ir::Matcher m(b.function());
  if (b.type(n) != Type::b64) {
    const Value inverse = m.is(d, Op::hw_sqrt) ? b.unary(Op::hw_rsq, m.arg(d, 0)) : b.unary(Op::hw_rcp, d);
    return times_inverse(b, n, inverse, flags);
  }
  const Value inverse = refine_reciprocal(b, d, refine_reciprocal(b, d, b.unary(Op::hw_rcp, d)));
  const Value quotient = fmul(b, n, inverse);
  return fma(b, residual(b, d, quotient, n), inverse, quotient);
}

/// Moves a root that is within 1 ulp to the nearest float. Zeros, infinities and NaNs fail both tests.
Value nearest_root(Builder& b, Value x, Value root) {
  const Value below = b.add_imm(root, ~uint64_t{0});
  const Value above = b.add_imm(root, 1);
  const Value is_high = b.fcmp(FloatPredicate::ole, residual(b, below, root, x), b.b32(0));
  const Value is_low = b.fcmp(FloatPredicate::ogt, residual(b, above, root, x), b.b32(0));
  return b.select(is_low, above, b.select(is_high, below, root));
}

/// Turns a root that was rounded to nearest into one for the current mode, by adding a tiny number on the side of the
/// true root.
Value directed_root(Builder& b, Value x, Value root) {
  const Type type = b.type(x);
  const Value error = residual(b, root, root, x);
  const Value trifle = b.binary(Op::copysign, fmul(b, root, b.real(type, 0x1p-60)), error);
  const Value is_inexact = b.fcmp(FloatPredicate::one, error, b.constant(type, 0));
  return b.select(is_inexact, b.binary(Op::fadd, root, trifle), root);
}

/// Goldschmidt's iteration on the root and half its reciprocal, then two Newton steps.
Value double_root(Builder& b, const ir::ModeRegister& mode, Value x) {
  constexpr uint32_t zero_or_infinity = 0x260;
  const Value half = b.real(Type::b64, 0.5);
  const Value is_tiny = b.fcmp(FloatPredicate::olt, x, b.real(Type::b64, 0x1p-767));
  const Value scaled = ldexp(b, x, either(b, is_tiny, 256));
  const Value guess = b.unary(Op::hw_rsq, scaled);
  Value result = mode.with(ir::mode_field::rounding, b.b32(0), [&](Flag) {
    Value root = fmul(b, scaled, guess);
    Value slope = fmul(b, guess, half);
    const Value error = residual(b, slope, root, half);
    root = fma(b, root, error, root);
    slope = fma(b, slope, error, slope);
    for (int i = 0; i < 2; ++i) root = fma(b, residual(b, root, root, scaled), slope, root);
    return root;
  });
  if (mode.is_changed()) result = directed_root(b, scaled, result);
  const Value is_own_root = b.op(Op::fclass, Type::b1, {scaled, b.b32(zero_or_infinity)});
  return b.select(is_own_root, scaled, ldexp(b, result, either(b, is_tiny, -128)));
}

/// Long division of the mantissas, 16 bits of quotient at a time. Every remainder is exact.
Value exact_remainder(Builder& b, const ir::ModeRegister& mode, Value x, Value y) {
  const Type type = b.type(x);
  const Value x_size = b.unary(Op::fabs, x);
  const Value y_size = b.unary(Op::fabs, y);
  const Value dividend = b.unary(Op::frexp_mantissa, x_size);
  const Value divisor = b.unary(Op::frexp_mantissa, y_size);
  const Value inverse = b.unary(Op::hw_rcp, divisor);
  const Value scale = exponent(b, y);
  const Value distance = b.sub(exponent(b, x), scale);

  const BlockId loop = b.new_block();
  const BlockId exit = b.new_block();
  b.jump(loop);
  b.set_block(loop);
  const Value rest = b.phi(type);
  const Value bits_left = b.phi(Type::b32);
  const Value step = b.binary(Op::smin, bits_left, b.b32(16));
  const Value shifted = ldexp(b, rest, step);
  const Value next = residual(b, b.unary(Op::round_even, fmul(b, shifted, inverse)), divisor, shifted);
  const Value still_left = b.sub(bits_left, step);
  b.branch(b.icmp_imm(ir::IntPredicate::sgt, still_left, 0), loop, exit);
  b.set_phi_args(rest, std::array{dividend, next});
  b.set_phi_args(bits_left, std::array{distance, still_left});

  b.set_block(exit);
  const Value zero = b.constant(type, 0);
  const Value positive = b.select(b.fcmp(FloatPredicate::olt, next, zero), b.binary(Op::fadd, next, divisor), next);
  const Value reduced = b.binary(Op::copysign, ldexp(b, positive, scale), x);
  const Value is_finite = b.fcmp(FloatPredicate::olt, x_size, b.real(type, std::numeric_limits<double>::infinity()));
  const Value unreduced = mode.as_input(x);
  return b.select(b.bit_and(is_finite, b.fcmp(FloatPredicate::one, y, zero)),
                  b.select(b.fcmp(FloatPredicate::olt, x_size, y_size), unreduced, reduced),
                  b.real(type, std::numeric_limits<double>::quiet_NaN()));
}

}  // namespace

Value expand_fdiv(Builder& b, const ir::Node& node) {
  const Value n = node.args[0];
  const Value d = node.args[1];
  const bool is_reciprocal = unit_sign(b, n) != 0;
  const bool may_invert = is_reciprocal || has_any(node.flags, Flag::reciprocal);
  if (has_any(node.flags, Flag::approximate)) return divide_approximately(b, n, d, node.flags);
  const ir::ModeRegister mode = mode_at(b, node.flags);
  if (node.type == Type::b16) {
    if (has_any(node.flags, Flag::reciprocal)) return times_inverse(b, n, b.unary(Op::hw_rcp, d), node.flags);
    if (!is_reciprocal || mode.is_changed()) return divide_halves(b, mode, n, d);
    // A half's reciprocal is at least two of a float's ulps from a midpoint.
    const Value divisor = widen(b, unit_sign(b, n) < 0 ? fneg(b, d) : d);
    return b.convert(Op::fconvert, Type::b16, b.unary(Op::hw_rcp, divisor));
  }
  if (node.type == Type::b32 && node.aux >= 2 && may_invert)
    return times_inverse(b, n, scaled_reciprocal(b, mode, d), node.flags);
  return node.type == Type::b32 && node.aux >= 5 ? divide_roughly(b, mode, n, d) : divide_exactly(b, mode, n, d);
}

Value expand_fsqrt(Builder& b, const ir::Node& node) {
  const Value x = node.args[0];
  const ir::ModeRegister mode = mode_at(b, node.flags);
  if (node.type == Type::b64) return double_root(b, mode, x);
  const bool within_ulp = node.aux >= 2;
  const bool is_good_enough =
      node.type == Type::b16 ? !mode.is_changed() : within_ulp && mode.denormals(Type::b32) == 0;
  if (is_good_enough || has_any(node.flags, Flag::approximate)) return b.unary(Op::hw_sqrt, x, node.flags);
  if (node.type == Type::b16) {
    const Value wide = widen(b, x);
    return b.convert(Op::fconvert, Type::b16, nearest_root(b, wide, b.unary(Op::hw_sqrt, wide)));
  }
  // Scaling keeps the argument and the residuals clear of denormals.
  const Value is_tiny = b.fcmp(FloatPredicate::olt, x, b.real(Type::b32, 0x1p-64));
  const Value scaled = ldexp(b, x, either(b, is_tiny, 64));
  Value root = b.unary(Op::hw_sqrt, scaled);
  if (!within_ulp) root = nearest_root(b, scaled, root);
  if (!within_ulp && mode.is_changed()) root = directed_root(b, scaled, root);
  return ldexp(b, root, either(b, is_tiny, -32));
}

Value expand_frsqrt(Builder& b, const ir::Node& node) {
  const Value x = node.args[0];
  if (node.type == Type::b64) {
    // One step of Halley's method, which triples the number of right bits.
    constexpr uint32_t positive_normal = 0x100;
    const Value guess = b.unary(Op::hw_rsq, x);
    const Value error = residual(b, fmul(b, x, guess), guess, b.real(Type::b64, 1));
    const Value series = fma(b, error, b.real(Type::b64, 0.375), b.real(Type::b64, 0.5));
    const Value refined = fma(b, fmul(b, guess, error), series, guess);
    if (has_any(node.flags, Flag::no_infinities)) return refined;
    return b.select(b.op(Op::fclass, Type::b1, {guess, b.b32(positive_normal)}), refined, guess);
  }
  if (has_any(node.flags, Flag::approximate) || mode_at(b, node.flags).denormals(Type::b32) == 0)
    return b.unary(Op::hw_rsq, x, node.flags);
  // The instruction reads a denormal as zero.
  const Value is_tiny = b.fcmp(FloatPredicate::olt, x, b.real(Type::b32, 0x1p-126));
  return ldexp(b, b.unary(Op::hw_rsq, ldexp(b, x, either(b, is_tiny, 24))), either(b, is_tiny, 12));
}

Value expand_frem(Builder& b, const ir::Node& node) {
  const Value x = node.args[0];
  const Value y = node.args[1];
  const ir::ModeRegister mode = mode_at(b, node.flags);
  if (node.type != Type::b16) return exact_remainder(b, mode, x, y);
  const Value dividend = widen(b, x);
  return b.convert(Op::fconvert, Type::b16, exact_remainder(b, mode, dividend, widen(b, y)));
}

}  // namespace comber::opt

// Exponentials, logarithms and sines, from the hardware's base-2 and per-turn instructions, which flush denormals.
#include <cmath>
#include <numbers>

#include "ir/match.h"
#include "ir/properties.h"
#include "opt/expansions.h"
#include "support/error.h"

namespace comber::opt {
namespace {

using ir::FloatPredicate;

double log2_of_base(Op op) {
  if (op == Op::exp2 || op == Op::log2) return 1;
  return op == Op::exp || op == Op::log ? std::numbers::log2e : std::numbers::ln10 / std::numbers::ln2;
}

/// Builds on floats.
class Transcendental {
 public:
  Transcendental(ir::Builder& builder, Flag flags) : b_(builder), flags_(flags) {}

  Value exponential(Value x, double base) {
    if (base == 1) return exp2(x);
    if (!has(Flag::approximate)) return accurate_exponential(x, base);
    if (base == std::numbers::log2e) return rough_natural_exponential(x);
    // The constant's head has few bits, so that the large product is nearly exact.
    const double head = std::trunc(base * 0x1p10) * 0x1p-10;
    return fmul(b_, exp2(fmul(b_, x, real(head))), b_.unary(Op::hw_exp2, fmul(b_, x, real(base - head))));
  }

  Value logarithm(Value x, double base) {
    const ir::Matcher m(b_.function());
    const bool was_half = m.is(x, Op::fconvert) && m.type(m.arg(x, 0)) == Type::b16;
    const Value binary = flushes() || was_half ? b_.unary(Op::hw_log2, x) : scaled_log2(x);
    if (base == 1) return binary;
    if (has(Flag::approximate)) return fmul(b_, binary, real(1 / base));
    const auto [head, tail] = split(1 / base);
    return fma(b_, binary, head, fmul(b_, binary, tail));
  }

 private:
  Value real(double number) { return b_.real(Type::b32, number); }
  [[nodiscard]] bool has(Flag flag) const { return has_any(flags_, flag); }
  [[nodiscard]] bool flushes() const { return mode_at(b_, flags_).denormals(Type::b32) == 0; }

  Value scaled_log2(Value x) {
    const Value scale = b_.select(b_.fcmp(FloatPredicate::olt, x, real(0x1p-126)), b_.b32(32), b_.b32(0));
    const Value raised = b_.unary(Op::hw_log2, b_.binary(Op::ldexp, x, scale));
    return b_.binary(Op::fsub, raised, b_.convert(Op::uitofp, Type::b32, scale));
  }

  Value exp2(Value x) {
    if (flushes()) return b_.unary(Op::hw_exp2, x);
    const Value is_tiny = b_.fcmp(FloatPredicate::olt, x, real(-126));
    const Value raised = b_.binary(Op::fadd, x, b_.select(is_tiny, real(64), real(0)));
    return b_.binary(Op::ldexp, b_.unary(Op::hw_exp2, raised), b_.select(is_tiny, b_.b32(-64), b_.b32(0)));
  }

  /// As `exp2`, with the product and the raising of a tiny result in one step.
  Value rough_natural_exponential(Value x) {
    const Value base = real(std::numbers::log2e);
    if (flushes()) return b_.unary(Op::hw_exp2, fmul(b_, x, base));
    const Value is_tiny = b_.fcmp(FloatPredicate::olt, x, real(-87));
    const Value raised = fma(b_, x, base, b_.select(is_tiny, real(64), real(0)));
    return fmul(b_, b_.unary(Op::hw_exp2, raised), b_.select(is_tiny, real(0x1p-64), real(1)));
  }

  /// A constant as the sum of two floats. Both are positive, so their products with an infinity do not cancel.
  std::pair<Value, Value> split(double factor) {
    const auto nearest = static_cast<float>(factor);
    const double head = nearest > factor ? std::nextafter(nearest, 0.0F) : nearest;
    const Value first = real(head);
    return {first, real(factor - head)};
  }

  Value accurate_exponential(Value x, double base) {
    const auto [head, tail] = split(base);
    // Beyond these powers the result is zero or infinite. The fraction takes the rest, and keeps a NaN.
    const Value raised = b_.binary(Op::fmax, fmul(b_, x, head), real(-256));
    const Value whole = b_.unary(Op::round_even, b_.binary(Op::fmin, raised, real(256)));
    const Value fraction = fma(b_, x, tail, fma(b_, x, head, fneg(b_, whole)));
    const Value scale = b_.unary(Op::hw_exp2, fraction);
    return b_.binary(Op::ldexp, scale, b_.convert(Op::fptosi, Type::b32, whole));
  }

  ir::Builder& b_;
  Flag flags_;
};

}  // namespace

Value expand_transcendental(ir::Builder& b, const ir::Node& node) {
  if (node.type == Type::b64) fail("'{}' on doubles has no instruction; call the device library", ir::name(node.op));
  const Value x = node.args[0];
  if (node.op == Op::sin || node.op == Op::cos) {
    const Value turns = fmul(b, x, b.real(node.type, std::numbers::inv_pi / 2));
    return b.unary(node.op == Op::sin ? Op::hw_sin : Op::hw_cos, turns);
  }
  const bool is_exponential = node.op == Op::exp || node.op == Op::exp2 || node.op == Op::exp10;
  const double base = log2_of_base(node.op);
  if (node.type == Type::b32) {
    Transcendental builder(b, node.flags);
    return is_exponential ? builder.exponential(x, base) : builder.logarithm(x, base);
  }
  if (base == 1) return b.unary(is_exponential ? Op::hw_exp2 : Op::hw_log2, x);
  if (!is_exponential) return fmul(b, b.unary(Op::hw_log2, x), b.real(Type::b16, 1 / base));
  const Value scaled = fmul(b, b.convert(Op::fconvert, Type::b32, x), b.real(Type::b32, base));
  return b.convert(Op::fconvert, Type::b16, b.unary(Op::hw_exp2, scaled));
}

}  // namespace comber::opt

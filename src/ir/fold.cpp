#include "ir/fold.h"

#include <cmath>
#include <limits>
#include <utility>

#include "ir/properties.h"
#include "ir/rule_set.h"

namespace comber::ir {
namespace {

class Folder : RuleSet {
 public:
  Folder(Builder& builder, const Node& node) : RuleSet(builder, node) {}

  Value run() {
    const Value x = node_.args[0];
    if (is_action(node_.op)) return node_.op == Op::intrinsic ? intrinsic(x) : no_value;
    if (is_constant(x)) {
      if (const Value result = constants(); result != no_value) return result;
    }
    switch (node_.op) {
      case Op::from_flat: return is(x, Op::to_flat) && aux(x) == node_.aux ? arg(x, 0) : no_value;
      case Op::fcmp: {
        const auto predicate = static_cast<FloatPredicate>(node_.aux);
        const bool tests_nan =
            (predicate == FloatPredicate::une && x == node_.args[1]) || predicate == FloatPredicate::uno;
        return tests_nan && is_finite(x) && is_finite(node_.args[1]) ? b_.b1(false) : apply_rules();
      }
      case Op::freeze: return defined(x) ? x : apply_rules();
      // Callers ask for these whether or not the type changes.
      case Op::zext:
      case Op::sext:
      case Op::fconvert: return node_.type == type(x) ? x : apply_rules();
      case Op::extract: {
        const Value part = node_.type == type(x) ? x : fold_extract(b_, node_);
        return part != no_value ? part : apply_rules();
      }
      default: return has_any(node_.flags, Flag::needs_denormals) ? no_value : apply_rules();
    }
  }

 private:
  /// Whether the hardware might treat this float otherwise than `evaluate` does with denormals kept.
  [[nodiscard]] bool is_delicate(Type type, uint64_t number) const {
    const unsigned size = bit_width(type);
    return formula::is_nan(number, size) || (formula::is_denormal(number, size) && !keeps_denormals(type));
  }

  Value constants() {
    const Op op = node_.op;
    const bool is_real_op = kind(op) == OpKind::real;
    if (has_trait(op, Trait::elementary)) return elementary();
    if (is_real_op && has_trait(op, Trait::inexact | Trait::packed)) return no_value;
    const bool reads_floats = is_real_op && !has_trait(op, Trait::reads_bits) && op != Op::fclass;
    Calculation calculation{op, node_.type, type(node_.args[0]), node_.aux};
    for (unsigned i = 0; i < node_.arg_count; ++i) {
      const Value value = node_.args[i];
      if (!is_constant(value)) return no_value;
      calculation.args[i] = bits(value);
      const bool is_float = reads_floats && (i == 0 || info(op).operands[i] != TypeClass::b32);
      if (is_float && is_delicate(type(value), bits(value))) return no_value;
    }
    const std::optional<Outcome> result = evaluate(calculation);
    if (!result || (is_real_op && !has_trait(op, Trait::gives_bits) && is_delicate(node_.type, result->bits)))
      return no_value;
    return b_.constant(node_.type, result->bits);
  }

  /// The host computes in doubles, so it is closer than the chip.
  Value elementary() {
    const uint64_t operand = bits(node_.args[0]);
    if (node_.type == Type::b64 || is_delicate(node_.type, operand)) return no_value;
    const uint64_t result = from_real(node_.type, elementary_function(node_.op, to_real(node_.type, operand)));
    return is_delicate(node_.type, result) ? no_value : b_.constant(node_.type, result);
  }

  Value intrinsic(Value x) {
    switch (static_cast<Intrinsic>(node_.aux)) {
      case Intrinsic::ballot: return equals(x, 0) ? b_.constant(node_.type, 0) : no_value;
      // A lane that is off gives zero too.
      case Intrinsic::ds_bpermute: return equals(node_.args[1], 0) ? node_.args[1] : no_value;
      case Intrinsic::readlane:
      case Intrinsic::readfirstlane: return is_constant(x) && type(x) == node_.type ? x : no_value;
      default: return no_value;
    }
  }

  /// A bound on the size of a float that is computed from integers and constants alone; otherwise infinity.
  [[nodiscard]] double largest(Value value, unsigned& steps) const {
    constexpr double unknown = std::numeric_limits<double>::infinity();
    constexpr unsigned most_steps = 32;
    const Op op = function_[value].op;
    if (!is(value, op) || type(value) != Type::b32 || ++steps > most_steps) return unknown;
    const auto operand = [&](unsigned position) { return largest(arg(value, position), steps); };
    double exact = unknown;
    switch (op) {
      case Op::constant: exact = std::abs(to_real(Type::b32, bits(value))); break;
      case Op::sitofp:
      case Op::uitofp: return std::ldexp(1.0, static_cast<int>(width(arg(value, 0))));
      case Op::fadd:
      case Op::fsub:
      case Op::fmin:
      case Op::fmax: exact = operand(0) + operand(1); break;
      case Op::fmul: exact = operand(0) * operand(1); break;
      case Op::floor: exact = operand(0) + 1; break;
      default: break;
    }
    // Doubling covers every rounding.
    return exact < 0x1p126 ? 2 * exact : unknown;
  }

  /// Coordinates for resampling are clamped by extremes that test for NaNs.
  [[nodiscard]] bool is_finite(Value value) const {
    unsigned steps = 0;
    return std::isfinite(largest(value, steps));
  }

  /// Whether a b64 is built from halves that are simpler than the whole.
  [[nodiscard]] bool has_halves(Value value) const {
    return is(value, Op::concat) || is(value, Op::zext) || is_constant(value);
  }
  [[nodiscard]] bool negates_halves(Value value) const { return is(value, Op::concat) && is_not(arg(value, 0)); }

#include "ir/fold_rules.inc"
};

}  // namespace

void put_constant_second(const Function& function, Node& node) {
  if (node.arg_count < 2 || function[node.args[0]].op != Op::constant) return;
  if (node.op == Op::icmp) node.aux = static_cast<uint32_t>(swapped(static_cast<IntPredicate>(node.aux)));
  if (node.op == Op::fcmp) node.aux = static_cast<uint32_t>(swapped(static_cast<FloatPredicate>(node.aux)));
  if (node.op == Op::icmp || node.op == Op::fcmp || is_commutative(node.op)) std::swap(node.args[0], node.args[1]);
}

Value fold(Builder& builder, const Node& node) { return node.arg_count == 0 ? no_value : Folder(builder, node).run(); }

}  // namespace comber::ir

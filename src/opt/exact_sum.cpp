#include "opt/exact_sum.h"

#include <algorithm>

#include "ir/properties.h"

namespace comber::opt {
namespace {

/// A few more instructions than a linear form looks through.
constexpr unsigned max_steps = 24;

class FlagRemover : ir::Matcher {
 public:
  FlagRemover(ir::Builder& builder, const LinearForm& form) : Matcher(builder.function()), b_(builder), form_(form) {}

  /// Copies a sum without its wrap flags. Under an extension, the linear form depends on those flags, so this gives up
  /// unless known bits prove them.
  Value copy(Value value, bool is_extended) {
    if (is_constant(value) || is_term(value)) return value;
    const Op op = function_[value].op;
    const bool extends = has_trait(op, Trait::extension);
    if (++steps_ > max_steps || !(extends || (kind(op) == OpKind::integer && function_[value].arg_count == 2)))
      return no_value;
    const Value x = copy(arg(value, 0), is_extended || extends);
    const Value y = extends || x == no_value ? x : copy(arg(value, 1), is_extended);
    if (y == no_value) return no_value;
    const bool is_same = x == arg(value, 0) && (extends || y == arg(value, 1));
    if (is_same && promises_nothing(value)) return value;
    if (is_extended && !flags_hold(value)) return no_value;
    const bool adds = op == Op::bit_or && is_sum(*this, value, Extension::none) && !disjoint(x, y);
    const Value made = extends ? b_.convert(op, type(value), x) : b_.binary(adds ? Op::add : op, x, y);
    // The builder may have found an equal instruction, with known bits of its own.
    return is_constant(made) || is_term(made) || promises_nothing(made) ? made : no_value;
  }

 private:
  [[nodiscard]] bool is_term(Value value) const {
    return value == form_.stride.value ||
           std::ranges::any_of(std::span(form_.terms).first(form_.count),
                               [&](const LinearForm::Term& term) { return term.value == value; });
  }

  /// Whether the operands' known bits prove the instruction's flags.
  [[nodiscard]] bool flags_hold(Value value) const {
    if (!function_[value].has(Flag::nuw | Flag::nsw | Flag::exact)) return true;
    if (is(value, Op::bit_or)) return disjoint(arg(value, 0), arg(value, 1));
    if (is_imm(value, Op::lshr)) return trailing_zeros(known(arg(value, 0))) >= amount(value);
    return type(value) == Type::b32 && largest_result(*this, value) >> 31 == 0;
  }

  /// Whether it is poison only if an operand is. Known bits that the operands do not give are a promise too.
  [[nodiscard]] bool promises_nothing(Value value) const {
    const ir::KnownBits& held = known(value);
    if (held.defined) return true;
    const ir::KnownBits derived = compute_known_bits(function_, value);
    return flags_hold(value) && (held.zero & ~derived.zero) == 0 && (held.one & ~derived.one) == 0 &&
           held.sign_bits <= derived.sign_bits;
  }

  ir::Builder& b_;
  const LinearForm& form_;
  unsigned steps_ = 0;
};

}  // namespace

Value exact_sum(ir::Builder& builder, Value sum, const LinearForm& form) {
  const Value copy = FlagRemover(builder, form).copy(sum, /*is_extended=*/false);
  if (copy == no_value) return no_value;
  const bool has_stride = form.stride.value != no_value;
  LinearForm found = linear_form(builder.function(), copy, has_stride && !form.stride_was_term);
  if (form.stride_was_term && !found.make_stride(form.stride.value)) return no_value;
  const uint64_t differences = static_cast<uint64_t>(found.constant ^ form.constant) |
                               (has_stride ? found.stride.factor ^ form.stride.factor : 0);
  return found.has_same_terms(form) && (differences & ir::type_mask(builder.type(sum))) == 0 ? copy : no_value;
}

bool may_not_return(const ir::Function& function, Value value) {
  const ir::Inst& inst = function[value];
  if (inst.op == Op::intrinsic) return info(static_cast<ir::Intrinsic>(inst.aux)).has(ir::IntrinsicTrait::may_end_wave);
  return kind(inst.op) == OpKind::call && ir::has_side_effects(function, value);
}

}  // namespace comber::opt

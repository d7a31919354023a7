#include "ir/fold.h"

#include <cmath>
#include <utility>

#include "ir/evaluate.h"
#include "ir/fold_rules.h"
#include "ir/properties.h"

namespace comber::ir {
namespace {

/// Whether the hardware might treat this float otherwise than `evaluate` does.
bool is_delicate(const FloatMode& mode, Type type, uint64_t bits) {
  const double size = std::fabs(to_real(type, bits));
  const bool keeps_denormals = (type == Type::b32 ? mode.denormals_f32 : mode.denormals_f16_f64) == 3;
  const double least_normal = type == Type::b16 ? 0x1p-14 : type == Type::b32 ? 0x1p-126 : 0x1p-1022;
  return std::isnan(size) || (!keeps_denormals && size != 0 && size < least_normal);
}

bool only_reads_bits(Op op) { return kind(op) != OpKind::real || has_trait(op, Trait::reads_bits) || op == Op::fclass; }

}  // namespace

void put_constant_second(const Function& function, Node& node) {
  if (node.arg_count < 2 || function[node.args[0]].op != Op::constant) return;
  if (node.op == Op::icmp) node.aux = static_cast<uint32_t>(swapped(static_cast<IntPredicate>(node.aux)));
  if (node.op == Op::fcmp) node.aux = static_cast<uint32_t>(swapped(static_cast<FloatPredicate>(node.aux)));
  if (node.op == Op::icmp || node.op == Op::fcmp || is_commutative(node.op)) std::swap(node.args[0], node.args[1]);
}

Value fold(Builder& builder, Node& node) { return node.arg_count == 0 ? no_value : Folder(builder, node).run(); }

Value Folder::constants() {
  if (has_trait(node_.op, Trait::inexact) || (kind(node_.op) == OpKind::real && has_trait(node_.op, Trait::packed)))
    return no_value;
  Calculation calculation{node_.op, node_.type, type(x_), node_.aux};
  const bool is_float = !only_reads_bits(node_.op);
  for (unsigned i = 0; i < node_.arg_count; ++i) {
    const Value value = node_.args[i];
    if (!is_constant(value)) return no_value;
    calculation.args[i] = bits(value);
    const bool is_exponent = node_.op == Op::ldexp && i == 1;
    if (is_float && !is_exponent && is_delicate(b_.mode(), type(value), bits(value))) return no_value;
  }
  const std::optional<Outcome> outcome = evaluate(calculation);
  if (!outcome) return no_value;
  const uint64_t* result = &outcome->bits;
  const bool gives_integer = node_.type == Type::b1 || node_.op == Op::fptosi || node_.op == Op::fptoui ||
                             node_.op == Op::frexp_exponent || node_.op == Op::to_bfloat;
  return is_float && !gives_integer && is_delicate(b_.mode(), node_.type, *result) ? no_value : constant(*result);
}

Value Folder::intrinsic() {
  switch (static_cast<Intrinsic>(node_.aux)) {
    case Intrinsic::ballot: return equals(x_, 0) ? constant(0) : no_value;
    case Intrinsic::readlane:
    case Intrinsic::readfirstlane: return is_constant(x_) && type(x_) == node_.type ? x_ : no_value;
    default: return no_value;
  }
}

Value Folder::run() {
  if (node_.op == Op::intrinsic) return intrinsic();
  if (is_action(node_.op)) return no_value;
  if (is_constant(x_)) {
    if (const Value result = constants(); result != no_value) return result;
  }
  switch (node_.op) {
    case Op::from_flat: return is(x_, Op::to_flat) && aux(x_) == node_.aux ? arg(x_, 0) : no_value;
    case Op::freeze:
      return known(x_).defined ? x_ : is(x_, Op::undef) && node_.type <= Type::b64 ? constant(0) : no_value;
    case Op::select: return select();
    case Op::extract: return extract();
    case Op::pack16: return pack16();
    case Op::trunc16: return trunc16();
    case Op::zext:
    case Op::sext: return extend();
    case Op::add: return add();
    case Op::sub: return sub();
    case Op::mul: return mul();
    case Op::bit_and:
    case Op::bit_or:
    case Op::bit_xor: return logic();
    case Op::shl:
    case Op::lshr:
    case Op::ashr: return shift();
    case Op::smin:
    case Op::smax:
    case Op::umin:
    case Op::umax: return min_max();
    case Op::udiv:
    case Op::sdiv:
    case Op::urem:
    case Op::srem: return division();
    case Op::iabs: return non_negative(x_) ? x_ : no_value;
    case Op::fshr:
    case Op::ubfe:
    case Op::sbfe: return field();
    case Op::popcount:
    case Op::trailing_zeros:
      return type(x_) == Type::b64 && fits_u32(x_) ? b_.convert(node_.op, Type::b32, b_.low(x_)) : no_value;
    case Op::icmp: return icmp();
    case Op::fadd:
    case Op::fsub: return float_sum();
    case Op::fmul:
    case Op::fma:
    case Op::fdiv: return float_product();
    case Op::fneg:
    case Op::pk_fneg:
    case Op::fabs:
    case Op::copysign: return float_sign();
    case Op::ldexp: return equals(y_, 0) ? x_ : no_value;
    case Op::fcmp: return fcmp();
    case Op::fconvert:
    case Op::sitofp:
    case Op::uitofp:
    case Op::fptosi:
    case Op::fptoui: return conversion();
    default: return no_value;
  }
}

}  // namespace comber::ir

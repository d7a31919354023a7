#include "ir/scalar_unit.h"

#include "ir/intrinsics.h"
#include "ir/scalar_load.h"

namespace comber::ir {
namespace {

ScalarRule rule_if(bool condition) { return condition ? ScalarRule::if_arguments_are : ScalarRule::never; }

}  // namespace

ScalarRule scalar_rule(const Function& function, Value value, ScalarFloats floats) {
  const Inst& inst = function[value];
  const auto source_type = [&] { return function[function.arg(value, 0)].type; };
  switch (inst.op) {
    case Op::constant:
    case Op::undef:
    case Op::parameter:
    case Op::kernel_argument:
    case Op::input:
    case Op::frame_address:
    case Op::symbol_address:
    case Op::aperture:
    case Op::inline_asm: return ScalarRule::always;
    // These end the floating-point part of an integer division; what follows is cheaper on the scalar unit.
    case Op::fptosi:
    case Op::fptoui: return ScalarRule::always;
    case Op::zext:
    case Op::sext: return source_type() == Type::b1 ? ScalarRule::always : ScalarRule::if_arguments_are;
    case Op::phi:
    case Op::select:
    case Op::freeze:
    case Op::arithmetic_fence:
    case Op::concat:
    case Op::extract:
    case Op::pack16:
    case Op::trunc16:
    case Op::add:
    case Op::sub:
    case Op::mul:
    case Op::bit_and:
    case Op::bit_or:
    case Op::bit_xor:
    case Op::shl:
    case Op::lshr:
    case Op::ashr:
    case Op::umul_high:
    case Op::smul_high:
    case Op::iabs:
    case Op::smin:
    case Op::smax:
    case Op::umin:
    case Op::umax:
    case Op::uadd_sat:
    case Op::usub_sat:
    case Op::bit_reverse:
    case Op::popcount:
    case Op::leading_zeros:
    case Op::trailing_zeros:
    case Op::fneg:
    case Op::fabs:
    case Op::pk_fneg: return ScalarRule::if_arguments_are;
    case Op::ubfe:
    case Op::sbfe:
      return rule_if(function[function.arg(value, 1)].op == Op::constant &&
                     function[function.arg(value, 2)].op == Op::constant);
    case Op::fshr: return rule_if(function[function.arg(value, 2)].op == Op::constant);
    case Op::icmp:
      return rule_if(source_type() == Type::b32 || static_cast<IntPredicate>(inst.aux) <= IntPredicate::ne);
    case Op::fmin:
    case Op::fmax: return rule_if(inst.type == Type::b32 && floats.extremes);
    case Op::fadd:
    case Op::fsub:
    case Op::fmul:
    case Op::floor:
    case Op::ceil:
    case Op::ftrunc:
    case Op::round_even:
    case Op::sitofp:
    case Op::uitofp: return rule_if(inst.type == Type::b32 && floats.arithmetic);
    case Op::load: return is_scalar_load(function, value) ? ScalarRule::always : ScalarRule::never;
    case Op::intrinsic:
      return info(static_cast<Intrinsic>(inst.aux)).uniformity == Uniformity::always_uniform ? ScalarRule::always
                                                                                             : ScalarRule::never;
    default: return ScalarRule::never;
  }
}

}  // namespace comber::ir

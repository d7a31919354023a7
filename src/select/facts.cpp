#include "select/facts.h"

#include <algorithm>

#include "ir/intrinsics.h"
#include "ir/scalar_load.h"
#include "isa/opcodes.h"

namespace comber::select {
namespace {

using ir::Op;
using ir::Type;

enum class Rule : uint8_t { never, always, if_arguments_are };

Rule rule_if(bool condition) { return condition ? Rule::if_arguments_are : Rule::never; }

/// When a uniform instruction leaves its result in SGPRs.
Rule scalar_rule(const ir::Function& function, ir::Value value, const isa::Target& target) {
  const ir::Inst& inst = function[value];
  const auto source_type = [&] { return function[function.arg(value, 0)].type; };
  const auto has_scalar_f32 = [&] { return target.supports(isa::Opcode::s_add_f32); };
  switch (inst.op) {
    case Op::constant:
    case Op::undef:
    case Op::parameter:
    case Op::kernel_argument:
    case Op::input:
    case Op::frame_address:
    case Op::symbol_address:
    case Op::aperture:
    case Op::inline_asm: return Rule::always;
    // These end the floating-point part of an integer division; what follows is cheaper on the scalar unit.
    case Op::fptosi:
    case Op::fptoui: return Rule::always;
    case Op::zext:
    case Op::sext: return source_type() == Type::b1 ? Rule::always : Rule::if_arguments_are;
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
    case Op::pk_fneg: return Rule::if_arguments_are;
    case Op::ubfe:
    case Op::sbfe:
      return rule_if(function[function.arg(value, 1)].op == Op::constant &&
                     function[function.arg(value, 2)].op == Op::constant);
    case Op::fshr: return rule_if(function[function.arg(value, 2)].op == Op::constant);
    case Op::icmp:
      return rule_if(source_type() == Type::b32 || static_cast<ir::IntPredicate>(inst.aux) <= ir::IntPredicate::ne);
    case Op::fmin:
    case Op::fmax: return rule_if(inst.type == Type::b32 && target.supports(isa::Opcode::s_min_num_f32));
    case Op::fadd:
    case Op::fsub:
    case Op::fmul:
    case Op::floor:
    case Op::ceil:
    case Op::ftrunc:
    case Op::round_even:
    case Op::sitofp:
    case Op::uitofp: return rule_if(inst.type == Type::b32 && has_scalar_f32());
    case Op::load: return is_scalar_load(function, value) ? Rule::always : Rule::never;
    case Op::intrinsic:
      return ir::info(static_cast<ir::Intrinsic>(inst.aux)).uniformity == ir::Uniformity::always_uniform ? Rule::always
                                                                                                         : Rule::never;
    default: return Rule::never;
  }
}

}  // namespace

Facts::Facts(const ir::Function& function, const isa::Target& target)
    : dominators_(function.blocks.size(), [&](ir::BlockId block) { return function.blocks[block].dominator; }) {
  count_uses(function);
  choose_banks(function, target);
}

void Facts::count_uses(const ir::Function& function) {
  use_counts_.assign(function.insts.size(), 0);
  for (const ir::Block& block : function.blocks) {
    for (const ir::Value value : block.insts) {
      for (const ir::Value argument : function.args(value)) ++use_counts_[argument];
    }
  }
}

void Facts::choose_banks(const ir::Function& function, const isa::Target& target) {
  // Values start as scalar and only ever leave. If that takes too many sweeps, all phis leave, which ends it.
  constexpr unsigned max_sweeps = 8;
  unsigned sweep = 0;
  scalar_.assign(function.insts.size(), 1);
  const auto stays_scalar = [&](ir::Value value) {
    if (function[value].divergent()) return false;
    if (sweep >= max_sweeps && function[value].op == Op::phi) return false;
    const Rule rule = scalar_rule(function, value, target);
    if (rule != Rule::if_arguments_are) return rule == Rule::always;
    const auto arguments = function.args(value).subspan(function[value].op == Op::select ? 1 : 0);
    return std::all_of(arguments.begin(), arguments.end(), [&](ir::Value argument) { return is_scalar(argument); });
  };
  for (bool again = true; again; ++sweep) {
    for (const ir::Block& block : function.blocks) {
      for (const ir::Value value : block.insts) scalar_[value] = is_scalar(value) && stays_scalar(value) ? 1 : 0;
    }
    again = false;
    for (const ir::Block& block : function.blocks) {
      for (const ir::Value value : block.insts) {
        if (function[value].op != Op::phi) break;
        again = again || (is_scalar(value) && !stays_scalar(value));
      }
    }
  }
}

}  // namespace comber::select

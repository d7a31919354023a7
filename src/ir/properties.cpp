#include "ir/properties.h"

namespace comber::ir {
namespace {

struct Row {
  Op op;
  OpInfo info;
};

// clang-format off
#define PURE(op) Row{Op::op, {#op, Behaviour::pure, false}}
#define COMMUTATIVE(op) Row{Op::op, {#op, Behaviour::pure, true}}
#define CONVERGENT(op) Row{Op::op, {#op, Behaviour::convergent, false}}
#define READS(op) Row{Op::op, {#op, Behaviour::reads, false}}
#define WRITES(op) Row{Op::op, {#op, Behaviour::writes, false}}
#define ORDERED(op) Row{Op::op, {#op, Behaviour::ordered, false}}
constexpr std::array<Row, op_count> rows{
    PURE(constant), PURE(undef), CONVERGENT(parameter), PURE(kernel_argument), PURE(input), PURE(frame_address),
    PURE(symbol_address), PURE(aperture), PURE(to_flat), PURE(from_flat), CONVERGENT(phi), PURE(select), PURE(concat),
    PURE(extract), PURE(pack16), PURE(trunc16), PURE(zext), PURE(sext), COMMUTATIVE(add), PURE(sub), COMMUTATIVE(mul),
    COMMUTATIVE(bit_and), COMMUTATIVE(bit_or), COMMUTATIVE(bit_xor), PURE(shl), PURE(lshr), PURE(ashr),
    COMMUTATIVE(smin), COMMUTATIVE(smax), COMMUTATIVE(umin), COMMUTATIVE(umax), COMMUTATIVE(umul_high),
    COMMUTATIVE(smul_high), PURE(udiv), PURE(sdiv), PURE(urem), PURE(srem), COMMUTATIVE(uadd_sat), PURE(usub_sat),
    COMMUTATIVE(sadd_sat), PURE(ssub_sat), PURE(iabs), PURE(fshr), PURE(ubfe), PURE(sbfe), PURE(perm),
    PURE(bit_reverse), PURE(popcount), PURE(leading_zeros), PURE(trailing_zeros), PURE(icmp), COMMUTATIVE(fadd),
    PURE(fsub), COMMUTATIVE(fmul), COMMUTATIVE(fma), PURE(fneg), PURE(fabs), PURE(copysign), COMMUTATIVE(fmin),
    COMMUTATIVE(fmax), COMMUTATIVE(fminimum), COMMUTATIVE(fmaximum), PURE(fcanonicalize), PURE(floor), PURE(ceil),
    PURE(ftrunc), PURE(round_even), PURE(ldexp), PURE(frexp_mantissa), PURE(frexp_exponent), PURE(fcmp), PURE(fclass),
    PURE(fdiv), PURE(fsqrt), PURE(frem), PURE(round_away), PURE(exp), PURE(exp2), PURE(exp10), PURE(log), PURE(log2),
    PURE(log10), PURE(sin), PURE(cos), PURE(hw_rcp), PURE(hw_rsq), PURE(hw_sqrt), PURE(hw_exp2), PURE(hw_log2),
    PURE(hw_sin), PURE(hw_cos), PURE(hw_fract), PURE(hw_med3), CONVERGENT(div_scale), CONVERGENT(div_scale_flag),
    PURE(div_fmas), PURE(div_fixup), PURE(fconvert), PURE(sitofp), PURE(uitofp), PURE(fptosi), PURE(fptoui),
    PURE(to_bfloat), COMMUTATIVE(pk_fadd), COMMUTATIVE(pk_fmul), COMMUTATIVE(pk_fma), COMMUTATIVE(pk_fmin),
    COMMUTATIVE(pk_fmax), PURE(pk_fneg), COMMUTATIVE(pk_add), PURE(pk_sub), COMMUTATIVE(pk_mul), PURE(pk_shl),
    PURE(pk_lshr), PURE(pk_ashr), COMMUTATIVE(pk_smin), COMMUTATIVE(pk_smax), COMMUTATIVE(pk_umin),
    COMMUTATIVE(pk_umax), READS(load), WRITES(store), WRITES(atomic), WRITES(to_lds), WRITES(from_lds), WRITES(fence),
    ORDERED(stack_allocate), READS(stack_save), WRITES(stack_restore), PURE(intrinsic), READS(inline_asm),
    WRITES(call), WRITES(call_indirect), ORDERED(jump), ORDERED(branch), ORDERED(ret), ORDERED(unreachable),
};
// clang-format on

constexpr std::array<OpInfo, op_count> index_rows() {
  std::array<OpInfo, op_count> infos{};
  for (const Row& row : rows) infos[static_cast<unsigned>(row.op)] = row.info;
  return infos;
}
static_assert(rows.back().op == Op::unreachable, "every Op needs a row");

}  // namespace

constinit const std::array<OpInfo, op_count> op_infos = index_rows();

std::optional<Op> find_op(std::string_view name) {
  for (const Row& row : rows) {
    if (name == row.info.name) return row.op;
  }
  return std::nullopt;
}

Behaviour behaviour_of_special(const Function& function, const Inst& inst) {
  Behaviour result = info(inst.op).behaviour;
  if (inst.op == Op::intrinsic) {
    result = info(static_cast<Intrinsic>(inst.aux)).behaviour;
  } else if (inst.op == Op::load) {
    const MemoryAccess& access = function.memory[inst.aux].access;
    if (access.has(AccessFlag::is_volatile) || access.ordering > Ordering::unordered) return Behaviour::writes;
  } else if (inst.op == Op::inline_asm) {
    const InlineAssembly& assembly = function.assembly[inst.aux];
    if (assembly.side_effects || assembly.constraints.find("~{memory}") != std::string::npos) return Behaviour::writes;
  }
  if (result >= Behaviour::writes) return result;
  if (inst.has(Flag::may_raise)) return Behaviour::ordered;
  return inst.has(Flag::reads_mode) ? Behaviour::reads : result;
}

Uniformity uniformity(const Function& function, Value value) {
  const Inst& inst = function[value];
  const auto divergent_if = [](bool condition) {
    return condition ? Uniformity::divergent : Uniformity::follows_arguments;
  };
  switch (inst.op) {
    case Op::parameter: return divergent_if(!function.parameters[inst.aux].scalar);
    case Op::input: return divergent_if(static_cast<Input>(inst.aux) <= Input::workitem_id_z);
    case Op::load: {
      const MemoryAccess& access = function.memory[inst.aux].access;
      return divergent_if(access.space == Space::scratch ||
                          (access.space == Space::flat && !access.has(AccessFlag::not_scratch)));
    }
    case Op::atomic:
    case Op::inline_asm:
    case Op::call:
    case Op::call_indirect: return Uniformity::divergent;
    case Op::intrinsic: return info(static_cast<Intrinsic>(inst.aux)).uniformity;
    default: return Uniformity::follows_arguments;
  }
}

IntPredicate swapped(IntPredicate predicate) {
  using enum IntPredicate;
  constexpr std::array table{eq, ne, ugt, uge, ult, ule, sgt, sge, slt, sle};
  return table[static_cast<unsigned>(predicate)];
}

FloatPredicate swapped(FloatPredicate predicate) {
  const auto bits = static_cast<unsigned>(predicate);
  return static_cast<FloatPredicate>((bits & 9) | (bits & 2) << 1 | (bits & 4) >> 1);
}

IntPredicate inverse(IntPredicate predicate) {
  using enum IntPredicate;
  constexpr std::array table{ne, eq, uge, ugt, ule, ult, sge, sgt, sle, slt};
  return table[static_cast<unsigned>(predicate)];
}

}  // namespace comber::ir

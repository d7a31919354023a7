#include "ir/properties.h"

namespace comber::ir {

std::optional<Op> find_op(std::string_view name) {
  for (unsigned index = 0; index < op_count; ++index) {
    if (name == op_infos[index].name) return static_cast<Op>(index);
  }
  return std::nullopt;
}

Behaviour behaviour_of_special(const Function& function, const Inst& inst) {
  Behaviour result = info(inst.op).behaviour;
  if (inst.op == Op::intrinsic) {
    result = info(static_cast<Intrinsic>(inst.aux)).behaviour;
  } else if (inst.op == Op::load || inst.op == Op::image_read) {
    const MemoryAccess& access = function.memory[inst.aux].access;
    if (access.has(AccessFlag::is_volatile) || access.ordering > Ordering::unordered) return Behaviour::writes;
  } else if (inst.op == Op::inline_asm) {
    const InlineAssembly& assembly = function.assembly[inst.aux];
    if (assembly.side_effects || assembly.constraints.clobbers_memory) return Behaviour::writes;
  }
  if (result >= Behaviour::writes) return result;
  if (inst.has(Flag::may_raise)) return Behaviour::ordered;
  if (inst.has(Flag::reads_mode)) return Behaviour::reads;
  return inst.has(Flag::assumed) && result == Behaviour::pure ? Behaviour::convergent : result;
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
    case Op::transposing_load:
    case Op::stack_allocate:
    case Op::stack_save:
    case Op::atomic:
    case Op::image_write:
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

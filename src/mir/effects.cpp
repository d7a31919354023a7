#include "mir/effects.h"

#include "isa/opcodes.h"

#include "support/bits.h"
#include "support/error.h"
#include "support/short_lists.h"

namespace comber::mir {
namespace {

using isa::Effect;
using isa::Form;

bool is_dpp(Form form) {
  return form == Form::dpp || form == Form::dpp8 || form == Form::e64_dpp || form == Form::e64_dpp8;
}

bool writes_vector(const Function& function, const Inst& inst) {
  return inst.def_count != 0 && bank_of(function, function.defs(inst)[0]) != isa::Bank::sgpr;
}

Effect statement_effects(const Function& function, const Inst& assembly) {
  constexpr Effect internal = Effect::jumps | Effect::ends_flow | Effect::tied_result | Effect::exchanges;
  Effect effects = assembly.has(InstFlag::verbatim) ? Effect::side_effects : Effect::none;
  for (const Inst& inst : function.statements[assembly.modifiers.immediate]) {
    const Effect met_inside = has_any(effects, Effect::writes_scc) ? Effect::reads_scc : Effect::none;
    effects |= effects_of(function, inst) & ~(internal | met_inside);
  }
  return effects;
}

Effect pseudo_effects(const Function& function, const Inst& inst) {
  constexpr Effect memory = Effect::loads | Effect::stores | Effect::side_effects;
  constexpr Effect changes_exec = Effect::reads_exec | Effect::writes_exec;
  switch (inst.pseudo) {
    case Pseudo::none:
    case Pseudo::phi:
    case Pseudo::lane_phi: return Effect::none;
    case Pseudo::reg_sequence: return writes_vector(function, inst) ? Effect::reads_exec : Effect::none;
    case Pseudo::jump: return Effect::jumps | Effect::ends_flow;
    case Pseudo::branch_scc: return Effect::jumps | Effect::ends_flow | Effect::reads_scc;
    case Pseudo::branch_mask:
    case Pseudo::branch_lanes: return Effect::jumps | Effect::ends_flow | Effect::reads_exec;
    case Pseudo::ret: return Effect::ends_flow | Effect::side_effects;
    case Pseudo::call:
      return memory | Effect::reads_exec | Effect::writes_scc | Effect::reads_mode | Effect::writes_mode |
             Effect::may_raise | Effect::cross_lane;
    case Pseudo::symbol_address: return Effect::writes_scc;
    case Pseudo::fence:
    case Pseudo::barrier:
    case Pseudo::async_mark:
    case Pseudo::async_wait:
    case Pseudo::wave_barrier: return memory;
    case Pseudo::whole_wave_begin:
    case Pseudo::whole_wave_end: return changes_exec | Effect::writes_scc;
    case Pseudo::assembly: return statement_effects(function, inst);
    case Pseudo::entry:
    case Pseudo::sched_barrier:
    case Pseudo::sched_group_barrier:
    case Pseudo::iglp_opt:
    case Pseudo::asm_begin:
    case Pseudo::asm_end: return Effect::side_effects;
  }
  return Effect::none;
}

Effect named_register_effects(std::span<const Operand> operands, Effect on_exec, Effect on_scc) {
  Effect effects = Effect::none;
  for (const Operand& operand : operands) {
    if (!operand.is_reg()) continue;
    if ((operand.id & ~1U) == isa::reg::exec || operand.id == isa::reg::execz) effects |= on_exec;
    if (operand.id == isa::reg::scc) effects |= on_scc;
  }
  return effects;
}

isa::Operand to_operand(const Operand& operand) {
  isa::Operand result{.count = operand.count, .mods = operand.mods, .select = operand.select};
  if (operand.is_reg()) {
    result.kind = isa::Operand::Kind::reg;
    result.reg = static_cast<isa::Reg>(operand.id);
  } else if (operand.is_constant()) {
    result.kind = isa::Operand::Kind::constant;
    result.value = operand.constant_bits();
  } else if (operand.kind == Operand::Kind::block || operand.kind == Operand::Kind::symbol) {
    result.kind = isa::Operand::Kind::symbol;
    result.value = operand.id;
  } else {
    COMBER_ASSERT(operand.is_none());
  }
  return result;
}

Operand from_operand(const isa::Operand& operand) {
  Operand result{.count = operand.count, .mods = operand.mods, .select = operand.select};
  if (operand.kind == isa::Operand::Kind::symbol) fail("a symbol cannot be an operand here");
  if (operand.kind == isa::Operand::Kind::reg) {
    result.kind = Operand::Kind::reg;
    result.id = operand.reg;
  } else if (operand.kind == isa::Operand::Kind::constant && operand.value == Operand::inverse_two_pi_bits) {
    result.kind = Operand::Kind::inverse_two_pi;
  } else if (operand.kind == isa::Operand::Kind::constant) {
    const bool low = operand.count != 2 || fits_signed(static_cast<int64_t>(operand.value), 32);
    if (!low && static_cast<uint32_t>(operand.value) != 0) {
      fail("the 64-bit literal {:#x} is not supported here", operand.value);
    }
    result.kind = low ? Operand::Kind::constant : Operand::Kind::high_constant;
    result.id = static_cast<uint32_t>(low ? operand.value : operand.value >> 32);
  }
  return result;
}

}  // namespace

bool names_special_register(const Function& function, const Inst& inst) {
  unsigned found = 0;
  const std::span operands(function.operands.data() + inst.first_operand, inst.def_count + inst.use_count);
  visit_at_least_once(operands, [&](const Operand& operand) {
    found |= unsigned{operand.is_reg()} & unsigned{operand.id - isa::reg::exec < isa::reg::v0 - isa::reg::exec};
  });
  return found != 0;
}

Effect effects_of(const Function& function, const Inst& inst) {
  Effect effects = inst.pseudo == Pseudo::none ? isa::row(inst.opcode).effects : pseudo_effects(function, inst);
  if (is_dpp(inst.form)) effects |= Effect::cross_lane;
  if (inst.has(InstFlag::early_clobber)) effects |= Effect::early_clobber;
  if (tied_source(function, inst) != not_tied) effects |= Effect::tied_result;
  if (!names_special_register(function, inst)) return effects;
  return effects | named_register_effects(function.defs(inst), Effect::writes_exec, Effect::writes_scc) |
         named_register_effects(function.uses(inst), Effect::reads_exec, Effect::reads_scc);
}

isa::Unit unit_of(const Function& function, const Inst& inst) {
  switch (inst.pseudo) {
    case Pseudo::none: return isa::row(inst.opcode).unit;
    case Pseudo::reg_sequence: return writes_vector(function, inst) ? isa::Unit::valu : isa::Unit::salu;
    case Pseudo::jump:
    case Pseudo::branch_scc:
    case Pseudo::branch_mask:
    case Pseudo::branch_lanes:
    case Pseudo::ret:
    case Pseudo::call: return isa::Unit::branch;
    case Pseudo::symbol_address:
    case Pseudo::whole_wave_begin:
    case Pseudo::whole_wave_end: return isa::Unit::salu;
    case Pseudo::assembly:
    case Pseudo::fence:
    case Pseudo::barrier: return isa::Unit::control;
    default: return isa::Unit::none;
  }
}

bool is_indexed_move(const Inst& inst) {
  return inst.has(InstFlag::verbatim) &&
         (inst.opcode == isa::Opcode::v_mov_b32 || inst.opcode == isa::Opcode::v_movrels_b32);
}

unsigned tied_source(const Function& /*function*/, const Inst& inst) {
  if (inst.pseudo != Pseudo::none || inst.use_count == 0) return not_tied;
  const isa::Row& row = isa::row(inst.opcode);
  const bool tied = row.has(Effect::tied_result) || has_old_value(inst, row) || inst.has(InstFlag::tied);
  return tied ? inst.use_count - 1 : not_tied;
}

bool is_terminator(const Inst& inst) {
  if (inst.pseudo == Pseudo::none) return isa::row(inst.opcode).has(Effect::jumps | Effect::ends_flow);
  return inst.pseudo >= Pseudo::jump && inst.pseudo <= Pseudo::ret;
}

bool is_removable(const Function& function, const Inst& inst) {
  constexpr Effect lasting = Effect::writes_exec | Effect::writes_mode | Effect::stores | Effect::to_lds |
                             Effect::cache_control | Effect::side_effects | Effect::jumps | Effect::ends_flow |
                             Effect::message | Effect::indexes_registers;
  if (inst.has(InstFlag::verbatim | InstFlag::may_raise) || has_any(effects_of(function, inst), lasting)) return false;
  for (const MemoryAccess& access : function.accesses_of(inst)) {
    if (access.is_atomic() || access.has(AccessFlag::is_volatile)) return false;
  }
  for (const Operand& result : function.defs(inst)) {
    if (result.is_reg() && result.id != isa::reg::null) return false;
  }
  return inst.def_count != 0;
}

isa::Instruction to_instruction(const Function& function, const Inst& inst) {
  COMBER_ASSERT(inst.pseudo == Pseudo::none);
  const unsigned use_count = encoded_use_count(inst, isa::row(inst.opcode));
  COMBER_ASSERT(inst.def_count + use_count <= isa::Instruction::max_operands);
  isa::Instruction result{.opcode = inst.opcode,
                          .form = inst.form,
                          .def_count = static_cast<uint8_t>(inst.def_count),
                          .use_count = static_cast<uint8_t>(use_count),
                          .modifiers = inst.modifiers};
  for (unsigned i = 0; i < inst.def_count + use_count; ++i) {
    result.operands[i] = to_operand(function.operands[inst.first_operand + i]);
  }
  if (is_indexed_move(inst)) result.operands[1].count = 1;
  return result;
}

Inst from_instruction(Function& function, const isa::Instruction& instruction) {
  std::array<Operand, isa::Instruction::max_operands> operands;
  for (unsigned i = 0; i < instruction.def_count + instruction.use_count; ++i) {
    operands[i] = from_operand(instruction.operands[i]);
  }
  const std::span<const Operand> all(operands);
  return function.make({.opcode = instruction.opcode, .form = instruction.form, .modifiers = instruction.modifiers},
                       all.first(instruction.def_count), all.subspan(instruction.def_count, instruction.use_count));
}

}  // namespace comber::mir

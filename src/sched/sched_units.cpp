#include "sched/sched_units.h"

#include <algorithm>

#include "isa/opcodes.h"
#include "mir/effects.h"

namespace comber::sched {
namespace {

using isa::Effect;
using mir::Inst;
using mir::Operand;
using mir::Pseudo;

/// A copy of an argument or a result, whose register must not stay occupied for long.
bool names_allocatable_register(const mir::Function& function, const Inst& inst) {
  const std::span operands(function.operands.data() + inst.first_operand, inst.def_count + inst.use_count);
  return std::any_of(operands.begin(), operands.end(), [](const Operand& operand) {
    return operand.is_reg() && (operand.id < isa::reg::vcc || operand.id >= isa::reg::v0);
  });
}

/// Scratch and flat instructions read it without naming it.
bool sets_scratch_base(const mir::Function& function, const Inst& inst) {
  return inst.def_count != 0 && function.defs(inst)[0].is_reg() &&
         (function.defs(inst)[0].id & ~1U) == isa::reg::flat_scratch;
}

bool sets_priority(const mir::Function& function, const Inst& assembly) {
  const std::vector<Inst>& body = function.statements[assembly.modifiers.immediate];
  return std::any_of(body.begin(), body.end(), [](const Inst& inst) { return inst.opcode == isa::Opcode::s_setprio; });
}

bool is_fixed(const mir::Function& function, const Inst& inst, Effect effects, bool in_whole_wave) {
  if (has_any(effects, Effect::jumps | Effect::ends_flow | Effect::writes_mode | Effect::indexes_registers))
    return true;
  switch (inst.pseudo) {
    case Pseudo::none:
      return (has_any(effects, Effect::writes_exec) && !in_whole_wave) || inst.opcode == isa::Opcode::s_setprio;
    case Pseudo::phi:
    case Pseudo::lane_phi:
    case Pseudo::entry: return true;
    case Pseudo::reg_sequence:
      return has_any(effects, Effect::writes_exec) || names_allocatable_register(function, inst);
    case Pseudo::assembly: return has_any(effects, Effect::writes_exec) || sets_priority(function, inst);
    case Pseudo::sched_barrier: return function.uses(inst)[0].id == 0;
    default: return false;
  }
}

}  // namespace

void find_units(const mir::Function& function, const mir::Block& block, WorkVector<SchedUnit>& units) {
  const bool flushes = function.info().mode.denormals_f32 != 3;
  units.assign(block.insts.size(), {});
  auto first = units.end();
  bool scc_is_live = false;
  bool needs_denormals = false;
  int whole_wave_depth = 0;
  for (auto position = static_cast<uint32_t>(block.insts.size()); position-- > 0;) {
    const Inst& inst = block.insts[position];
    const bool ordinary = inst.pseudo == Pseudo::none && !mir::names_special_register(function, inst);
    const Effect effects = ordinary ? isa::row(inst.opcode).effects : mir::effects_of(function, inst);
    const bool switches = flushes && inst.has(mir::InstFlag::needs_denormals);
    const bool joins_exports = inst.opcode == isa::Opcode::exp && position + 1 < block.insts.size() &&
                               block.insts[position + 1].opcode == isa::Opcode::exp;
    if (!scc_is_live && whole_wave_depth <= 0 && !(switches && needs_denormals) && inst.form != isa::Form::dual_x &&
        !joins_exports)
      --first;
    SchedUnit& unit = *first;
    unit.first = position;
    ++unit.count;
    unit.effects |= effects;
    unit.fixed = unit.fixed || is_fixed(function, inst, effects, whole_wave_depth > 0) ||
                 (!ordinary && sets_scratch_base(function, inst));
    needs_denormals = switches;
    scc_is_live = has_any(effects, Effect::reads_scc) || (scc_is_live && !has_any(effects, Effect::writes_scc));
    if (inst.pseudo < Pseudo::whole_wave_begin) continue;
    whole_wave_depth += inst.pseudo == Pseudo::whole_wave_end ? 1 : -1;
    // A section that goes on in another block.
    if (whole_wave_depth < 0) {
      whole_wave_depth = 0;
      for (SchedUnit& later : std::span(first, units.end())) later.fixed = true;
    }
  }
  if (scc_is_live || whole_wave_depth > 0) first->fixed = true;
  units.erase(units.begin(), first);
}

void reorder(mir::Block& block, std::span<const SchedUnit> units, std::span<const uint32_t> order,
             std::vector<Inst>& scratch) {
  if (std::is_sorted(order.begin(), order.end())) return;
  const auto start = block.insts.begin() + units.front().first;
  scratch.assign(start, block.insts.begin() + units.back().first + units.back().count);
  auto next = start;
  for (const uint32_t index : order) {
    const SchedUnit& unit = units[index];
    for (uint32_t i = 0; i < unit.count; ++i) *next++ = scratch[unit.first - units.front().first + i];
  }
}

}  // namespace comber::sched

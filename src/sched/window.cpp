#include "sched/window.h"

namespace comber::sched {
namespace {

using isa::Effect;
using mir::Operand;

constexpr Effect ordered_effects =
    Effect::loads | Effect::stores | Effect::side_effects | Effect::cache_control | Effect::message;

/// Calls `visit(first, count, written)` for the registers of an instruction, implicit ones included.
template <typename Visit>
void for_each_register(const mir::Function& function, const mir::Inst& inst, Effect effects, Visit visit) {
  for (unsigned i = 0; i < inst.def_count + inst.use_count; ++i) {
    const Operand& operand = function.operands[inst.first_operand + i];
    if (!operand.is_reg() || operand.id == isa::reg::null) continue;
    if (operand.id == isa::reg::vccz) effects |= Effect::reads_vcc;
    visit(operand.id, operand.count, i < inst.def_count);
  }
  if (has_any(effects, Effect::reads_vcc)) visit(isa::reg::vcc, 2, false);
  if (has_any(effects, Effect::reads_m0) || has_any(inst.modifiers.flags, isa::Flag::gds))
    visit(isa::reg::m0, 1, false);
}

}  // namespace

void Window::pass(const mir::Inst& inst) {
  for (const Operand& source : function_.uses(inst)) {
    if (source.is_reg()) loading_[source.id] = false;
  }
  if (inst.def_count == 0 || !function_.defs(inst)[0].is_reg()) return;
  const Operand& result = function_.defs(inst)[0];
  const isa::Unit unit = isa::row(inst.opcode).unit;
  const bool loads =
      unit == isa::Unit::vmem || unit == isa::Unit::flat || unit == isa::Unit::lds || unit == isa::Unit::smem;
  for (unsigned i = 0; i < result.count; ++i) loading_[result.id + i] = loads;
}

void Window::start() {
  marks_.resize(isa::reg::end);
  stamp_ += 2;
  skipped_memory_ = false;
}

bool Window::skip(const mir::Block& block, const SchedUnit& unit) {
  if (unit.fixed) return false;
  skipped_memory_ = skipped_memory_ || has_any(unit.effects, ordered_effects);
  for (const mir::Inst& inst : std::span(block.insts).subspan(unit.first, unit.count)) {
    if (inst.pseudo == mir::Pseudo::sched_barrier || inst.pseudo == mir::Pseudo::sched_group_barrier) return false;
    skipped_memory_ = skipped_memory_ || inst.has(mir::InstFlag::may_raise);
    for_each_register(function_, inst, unit.effects, [&](uint32_t first, unsigned count, bool written) {
      for (uint32_t& mark : std::span(marks_).subspan(first, count)) mark = std::max(mark, stamp_ + (written ? 1 : 0));
    });
  }
  return true;
}

bool Window::may_pass(const mir::Block& block, const SchedUnit& unit) const {
  const mir::Inst& inst = block.insts[unit.first];
  if (unit.fixed || unit.count != 1 || inst.pseudo != mir::Pseudo::none || has_any(unit.effects, Effect::side_effects))
    return false;
  if (skipped_memory_ && (has_any(unit.effects, ordered_effects) || inst.has(mir::InstFlag::may_raise))) return false;
  bool free = true;
  for_each_register(function_, inst, unit.effects, [&](uint32_t first, unsigned count, bool written) {
    free = free && !(skipped_memory_ && loading_[first]);
    for (const uint32_t mark : std::span(marks_).subspan(first, count))
      free = free && mark < stamp_ + (written ? 0 : 1);
  });
  return free;
}

void Window::hoist(mir::Block& block, std::span<SchedUnit> units, size_t index, size_t to) {
  SchedUnit moved = units[index];
  const auto insts = block.insts.begin();
  std::rotate(insts + units[to].first, insts + moved.first, insts + moved.first + 1);
  moved.first = units[to].first;
  for (; index > to; --index) {
    units[index] = units[index - 1];
    ++units[index].first;
  }
  units[to] = moved;
}

}  // namespace comber::sched

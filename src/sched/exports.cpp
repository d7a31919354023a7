#include "sched/exports.h"

#include <algorithm>

#include "isa/graphics.h"
#include "isa/opcodes.h"
#include "mir/effects.h"

namespace comber::sched {
namespace {

using isa::Effect;
using mir::Inst;

/// One that names a row reads m0.
bool is_movable_export(const Inst& inst) {
  return inst.opcode == isa::Opcode::exp && !has_any(isa::export_flags(inst.modifiers), isa::ExportFlag::row);
}

}  // namespace

void group_exports(mir::Function& function) {
  if (function.info().kind == FunctionKind::kernel) return;
  constexpr Effect ends_group = Effect::side_effects | Effect::writes_exec | Effect::stores | Effect::jumps;
  for (mir::Block& block : function.blocks) {
    for (auto first = block.insts.begin();;) {
      first = std::find_if(first, block.insts.end(), is_movable_export);
      if (first == block.insts.end()) break;
      auto end = std::find_if(first, block.insts.end(), [&](const Inst& inst) {
        return !is_movable_export(inst) && has_any(mir::effects_of(function, inst), ends_group);
      });
      while (!is_movable_export(end[-1])) --end;
      std::stable_partition(first, end, [](const Inst& inst) { return !is_movable_export(inst); });
      first = end;
    }
  }
}

}  // namespace comber::sched

#include "sched/repeated_m0.h"

#include "isa/table.h"
#include "mir/function.h"

namespace comber::sched {

using mir::Operand;
using mir::Pseudo;

void drop_repeated_m0(mir::Function& function) {
  for (mir::Block& block : function.blocks) {
    Operand held;
    std::erase_if(block.insts, [&](const mir::Inst& inst) {
      if (inst.pseudo == Pseudo::call || inst.pseudo == Pseudo::assembly ||
          isa::row(inst.opcode).has(isa::Effect::writes_m0))
        held = {};
      if (inst.def_count == 0 || function.defs(inst)[0] != Operand::reg(isa::reg::m0)) return false;
      const bool is_copy = inst.pseudo == Pseudo::reg_sequence && !function.uses(inst)[0].is_reg();
      const Operand source = is_copy ? function.uses(inst)[0] : Operand{};
      const bool repeats = is_copy && source == held;
      held = source;
      return repeats;
    });
  }
}

}  // namespace comber::sched

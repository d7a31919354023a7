#include "sched/renumber.h"

#include <utility>

namespace comber::sched {

void renumber_in_order(mir::Function& function) {
  std::vector<mir::Operand> operands;
  operands.reserve(function.operands.size());
  const auto move_operands = [&](mir::Inst& inst) {
    const auto first = function.operands.begin() + std::exchange(inst.first_operand, operands.size());
    operands.insert(operands.end(), first, first + inst.def_count + inst.use_count);
  };
  std::vector<mir::Value> new_ids(function.banks.size());
  std::vector<isa::Bank> banks;
  banks.reserve(function.banks.size());
  for (mir::Block& block : function.blocks) {
    for (mir::Inst& inst : block.insts) {
      for (const mir::Operand& result : function.defs(inst)) {
        for (unsigned i = 0; result.is_value() && i < result.count; ++i) {
          new_ids[result.id + i] = static_cast<mir::Value>(banks.size());
          banks.push_back(function.banks[result.id + i]);
        }
      }
      move_operands(inst);
    }
  }
  for (mir::Operand& operand : operands) {
    if (operand.is_value()) operand.id = new_ids[operand.id];
  }
  for (std::vector<mir::Inst>& statement : function.statements) {
    for (mir::Inst& inst : statement) move_operands(inst);
  }
  function.operands = std::move(operands);
  function.banks = std::move(banks);
}

}  // namespace comber::sched

#include "sync/guards.h"

#include "isa/table.h"

namespace comber::sync {

void insert_guards(mir::Function& function, mir::Block& block, std::span<const Guard> guards) {
  using isa::Opcode;
  std::vector<mir::Inst> output;
  output.reserve(block.insts.size() + guards.size());
  auto copied = block.insts.begin();
  for (const Guard& guard : guards) {
    const auto next = block.insts.begin() + guard.position;
    output.insert(output.end(), copied, next);
    copied = next;
    if (guard.opcode == Opcode::s_waitcnt_depctr && !output.empty() && output.back().opcode == guard.opcode) {
      function.uses(output.back())[0].id &= guard.immediate;
      continue;
    }
    const isa::Row& row = isa::row(guard.opcode);
    const std::array operands{mir::Operand::reg(isa::reg::null), mir::Operand::constant(guard.immediate)};
    output.push_back(function.make({.opcode = guard.opcode, .location = next->location},
                                   std::span(operands).first(row.def_count), std::span(operands).last(row.use_count)));
  }
  output.insert(output.end(), copied, block.insts.end());
  block.insts.swap(output);
}

}  // namespace comber::sync

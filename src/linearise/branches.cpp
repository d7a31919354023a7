#include "linearise/branches.h"

#include <utility>

#include "isa/opcodes.h"

namespace comber::linearise {
namespace {

using isa::Opcode;

Opcode opposite(Opcode condition) {
  switch (condition) {
    case Opcode::s_cbranch_scc0: return Opcode::s_cbranch_scc1;
    case Opcode::s_cbranch_scc1: return Opcode::s_cbranch_scc0;
    case Opcode::s_cbranch_vccz: return Opcode::s_cbranch_vccnz;
    case Opcode::s_cbranch_vccnz: return Opcode::s_cbranch_vccz;
    case Opcode::s_cbranch_execz: return Opcode::s_cbranch_execnz;
    case Opcode::s_cbranch_execnz: return Opcode::s_cbranch_execz;
    default: return Opcode::invalid;
  }
}

}  // namespace

void write_branches(mir::Function& function, mir::Block& block, mir::BlockId id, Branches branches) {
  const auto branch = [&](Opcode opcode, mir::BlockId target) {
    block.insts.push_back(
        function.make({.opcode = opcode, .location = branches.location}, {}, {mir::Operand::block(target)}));
  };
  block.succs.clear();
  if (branches.taken != mir::no_block && branches.taken != branches.otherwise) {
    // A loop's back edge is the likelier way, so it should take one branch and not two.
    const bool turn = branches.taken == id + 1 || (branches.otherwise <= id && branches.taken > id);
    if (turn && opposite(branches.condition) != Opcode::invalid) {
      branches.condition = opposite(branches.condition);
      std::swap(branches.taken, branches.otherwise);
    }
    branch(branches.condition, branches.taken);
    block.succs.push_back(branches.taken);
  }
  if (branches.otherwise == mir::no_block) return;
  if (branches.otherwise != id + 1) branch(Opcode::s_branch, branches.otherwise);
  block.succs.push_back(branches.otherwise);
}

}  // namespace comber::linearise

#pragma once

#include <vector>

#include "opt/rewriter.h"

namespace comber::opt {

/// Calls `visit` with the index of the function that each direct call names.
template <typename Visit>
void for_each_call(const Program& program, const ir::Function& function, Visit visit) {
  for (const ir::Block& block : function.blocks) {
    for (const Value value : block.insts) {
      const ir::Inst& inst = function[value];
      if (inst.op == Op::call && program.symbols[inst.aux].defined) visit(program.symbols[inst.aux].index);
    }
  }
}

/// The functions that are not discardable, and all that their code calls. Callees come first, but for cycles.
std::vector<uint32_t> needed_functions(const ir::Module& module);

/// Removes all other functions with their symbols, and lists the callees of the rest anew.
void remove_unused_functions(ir::Module& module);

}  // namespace comber::opt

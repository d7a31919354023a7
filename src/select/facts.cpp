#include "select/facts.h"

#include <algorithm>

#include "ir/scalar_unit.h"
#include "isa/opcodes.h"

namespace comber::select {

using ir::Op;

Facts::Facts(const ir::Function& function, const isa::Target& target)
    : dominators_(function.blocks.size(), [&](ir::BlockId block) { return function.blocks[block].dominator; }) {
  count_uses(function);
  choose_banks(function, target);
}

void Facts::count_uses(const ir::Function& function) {
  use_counts_.assign(function.insts.size(), 0);
  for (const ir::Block& block : function.blocks) {
    for (const ir::Value value : block.insts) {
      for (const ir::Value argument : function.args(value)) ++use_counts_[argument];
    }
  }
}

void Facts::choose_banks(const ir::Function& function, const isa::Target& target) {
  // Optimistic: all values start as scalar, and each sweep makes some vector. After too many sweeps all phis become
  // vector, which ends the iteration.
  constexpr unsigned max_sweeps = 8;
  unsigned sweep = 0;
  scalar_.assign(function.insts.size(), 1);
  const ir::ScalarFloats floats{target.supports(isa::Opcode::s_add_f32), target.supports(isa::Opcode::s_min_num_f32)};
  const auto stays_scalar = [&](ir::Value value) {
    if (function[value].divergent()) return false;
    if (sweep >= max_sweeps && function[value].op == Op::phi) return false;
    const ir::ScalarRule rule = ir::scalar_rule(function, value, floats);
    if (rule != ir::ScalarRule::if_arguments_are) return rule == ir::ScalarRule::always;
    const auto arguments = function.args(value).subspan(function[value].op == Op::select ? 1 : 0);
    return std::all_of(arguments.begin(), arguments.end(), [&](ir::Value argument) { return is_scalar(argument); });
  };
  for (bool again = true; again; ++sweep) {
    for (const ir::Block& block : function.blocks) {
      for (const ir::Value value : block.insts) scalar_[value] = is_scalar(value) && stays_scalar(value) ? 1 : 0;
    }
    again = false;
    for (const ir::Block& block : function.blocks) {
      for (const ir::Value value : block.insts) {
        if (function[value].op != Op::phi) break;
        again = again || (is_scalar(value) && !stays_scalar(value));
      }
    }
  }
}

}  // namespace comber::select

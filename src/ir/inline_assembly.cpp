#include "ir/inline_assembly.h"

namespace comber::ir {
namespace {

/// Text IR may list more outputs than constraints, which selection refuses.
bool is_in_bank(const InlineAssembly& assembly, size_t output, Constraint::Bank bank) {
  return output < assembly.constraints.operands.size() && assembly.constraints.operands[output].bank == bank;
}

bool is_agpr_output(const Function& function, Value value) {
  unsigned dword = 0;
  for (; function[value].op == Op::extract; value = function.arg(value, 0)) dword += function[value].aux;
  if (function[value].op != Op::inline_asm) return false;
  const InlineAssembly& assembly = function.assembly[function[value].aux];
  for (size_t output = 0; output < assembly.outputs.size(); ++output) {
    if (dword < dwords(assembly.outputs[output])) {
      return is_in_bank(assembly, output, Constraint::Bank::agpr) &&
             assembly.constraints.operands[output].kind == Constraint::Kind::any_register;
    }
    dword -= dwords(assembly.outputs[output]);
  }
  return false;
}

}  // namespace

std::vector<bool> scalar_outputs(const InlineAssembly& assembly) {
  std::vector<bool> scalar;
  scalar.reserve(assembly.outputs.size());
  for (const Type type : assembly.outputs) {
    // A boolean in SGPRs is a lane mask.
    const size_t output = scalar.size();
    scalar.push_back(is_in_bank(assembly, output, Constraint::Bank::sgpr) &&
                     (type != Type::b1 || assembly.constraints.operands[output].register_name == "scc"));
  }
  return scalar;
}

std::vector<bool> find_agpr_phis(const Function& function) {
  if (function.assembly.empty()) return {};
  std::vector<bool> found(function.insts.size());
  // Each sweep follows one more back edge from phi to phi; a phi that is missed only costs copies.
  constexpr unsigned sweeps = 3;
  for (unsigned sweep = 0; sweep < sweeps; ++sweep) {
    for (const Block& block : function.blocks) {
      for (const Value phi : block.insts) {
        if (function[phi].op != Op::phi) break;
        for (const Value source : function.args(phi))
          found[phi] = found[phi] || found[source] || is_agpr_output(function, source);
      }
    }
  }
  return found;
}

}  // namespace comber::ir

#include "import/plan/lds_initialisers.h"

#include <algorithm>

namespace comber::import {
namespace {

using source::Node;
using source::Opcode;
using source::Ref;

constexpr uint64_t max_bytes = 4096;

/// Recurses no deeper than constants may nest.
bool names_lds(const ModulePlan& plan, Ref constant) {
  const uint32_t global = plan.named_global(constant);
  if (global != ModulePlan::no_global) return is_in_lds_or_gds(plan.source.globals[global]);
  return std::ranges::any_of(plan.source.operands(plan.source.constant(constant)),
                             [&](Ref operand) { return names_lds(plan, operand); });
}

}  // namespace

Ref copied_lds_initialiser(const ModulePlan& plan, const Node& call) {
  const source::Module& module = plan.source;
  const std::span<const Ref> operands = module.operands(call);
  const uint32_t callee = plan.named_global(operands.back());
  if (callee == ModulePlan::no_global || plan.globals[callee].callee.kind != Builtin::memory_copy)
    return source::no_ref;
  const source::Global* found = plan.constant_variable(operands[1]);
  if (found == nullptr || !source::is_constant(operands[2])) return source::no_ref;
  const source::Global& variable = *found;
  const uint64_t size = module.types[variable.type].size;
  const Node& length = module.constant(operands[2]);
  const bool is_whole = length.opcode == Opcode::scalar && length.bits() == size;
  return is_whole && size <= max_bytes && names_lds(plan, variable.initializer) ? variable.initializer : source::no_ref;
}

}  // namespace comber::import

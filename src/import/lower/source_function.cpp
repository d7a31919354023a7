#include "import/lower/source_function.h"

#include "support/error.h"

namespace comber::import {

using source::Opcode;

SourceFunction::SourceFunction(ModulePlan& module_plan, uint32_t index)
    : plan(module_plan),
      source(plan.source),
      types(source.types),
      target(plan.result.target),
      global_index(index),
      global(source.globals[index]),
      planned(plan.globals[index]),
      order(source::reverse_post_order(source, global)) {}

uint64_t SourceFunction::immediate(const Node& user, unsigned index) const {
  const Node& value = operand_node(user, index);
  if (value.opcode != Opcode::scalar) fail("argument {} of '{}' must be a constant", index + 1, callee_name(user));
  return value.bits();
}

std::string_view SourceFunction::metadata_text(Ref ref) const {
  if (node(ref).opcode != Opcode::metadata) return {};
  const std::span<const source::MetadataId> members = source.members(node(ref).aux);
  return source.text(members.empty() ? node(ref).aux : members[0]);
}

uint32_t SourceFunction::use_count(Ref ref) const {
  if (use_counts_.empty()) {
    use_counts_.resize(global.nodes.size());
    for (const Node& user : global.nodes) {
      for (const Ref used : source.operands(user)) {
        if (!source::is_constant(used)) ++use_counts_[used];
      }
    }
  }
  return use_counts_[ref];
}

std::string_view SourceFunction::callee_name(const Node& call) const {
  if (call.opcode != Opcode::call) return "an instruction";
  const uint32_t callee = plan.named_global(operand(call, call.operand_count - 1));
  return callee != ModulePlan::no_global ? source.globals[callee].name : "a call";
}

void SourceFunction::require(isa::Opcode opcode, const Node& call, std::string_view variant) const {
  if (target.supports(opcode)) return;
  std::string chips;
  for (const isa::Processor& processor : isa::processors()) {
    if (isa::Target{&processor}.supports(opcode)) chips.append(chips.empty() ? "" : ", ").append(processor.name);
  }
  fail("{} does not have '{}'{}; chips that have it: {}", target.processor->name, callee_name(call), variant, chips);
}

void SourceFunction::refuse_without_library(const Node& call) const {
  fail("'{}' has no instruction; call the device library's version, and link that library", callee_name(call));
}

}  // namespace comber::import

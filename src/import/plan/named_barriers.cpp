// Named barriers are variables in the LDS address space that take no LDS: an address holds the barrier's number.
#include <algorithm>

#include "import/plan/module_plan.h"
#include "isa/opcodes.h"

namespace comber::import {
namespace {

constexpr uint32_t barrier_bytes = 16;
constexpr uint32_t most_barriers = 16;
/// Where LLVM puts barrier 0, which is none.
constexpr uint32_t first_address = 0x802000;

/// Gives a variable the barriers after the first `count`, and returns its address.
uint32_t take_barriers(const ModulePlan& plan, uint32_t variable, uint32_t& count) {
  const isa::Target& target = plan.result.target;
  if (!target.supports(isa::Opcode::s_barrier_init))
    fail("'{}' is a named barrier, and {} has none", plan.name(variable), target.processor->name);
  const uint64_t wanted = count + plan.source.types[plan.source.globals[variable].type].size / barrier_bytes;
  if (wanted > most_barriers) fail("it needs {} named barriers, and the limit is {}", wanted, most_barriers);
  return first_address + barrier_bytes * (std::exchange(count, wanted) + 1);
}

}  // namespace

bool is_named_barrier(const source::Module& module, const source::Global& global) {
  return is_in_lds_or_gds(global) && module.types.holds_named_barriers(global.type);
}

void number_shared_barriers(ModulePlan& plan, std::vector<uint32_t>& shared) {
  std::erase_if(shared, [&](uint32_t variable) {
    if (!is_named_barrier(plan.source, plan.source.globals[variable])) return false;
    plan.globals[variable].address = take_barriers(plan, variable, plan.shared_barriers);
    return true;
  });
}

void number_kernel_barriers(ModulePlan& plan, uint32_t kernel) {
  GlobalPlan& own = plan.globals[kernel];
  uint32_t count = plan.shared_barriers;
  bool uses_any = !own.callees.empty() || plan.info(kernel).calls_indirectly;
  for (const uint32_t variable : own.references) {
    if (!is_named_barrier(plan.source, plan.source.globals[variable])) continue;
    uses_any = true;
    if (!plan.globals[variable].shared) own.own_variables.emplace_back(variable, take_barriers(plan, variable, count));
  }
  plan.info(kernel).kernel.named_barriers = uses_any ? count : 0;
}

}  // namespace comber::import

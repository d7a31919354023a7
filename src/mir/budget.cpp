#include "mir/budget.h"

#include <algorithm>

#include "isa/features.h"

namespace comber::mir {
namespace {

/// The fewest registers that a stress option may leave; allocation raises it for wider instructions.
constexpr unsigned least_stressed_registers = 8;

unsigned addressable_sgprs(const isa::Target& target, unsigned waves) {
  unsigned sgprs = target.processor->sgprs;
  while (sgprs > 16 && target.waves_for_registers(1, 0, sgprs + extra_sgprs(target)) < waves) --sgprs;
  return sgprs;
}

Budget own_budget(const isa::Target& target, const FunctionInfo& info) {
  Budget budget;
  const unsigned most_waves = target.processor->max_waves_per_simd;
  const unsigned group_waves = info.kind == FunctionKind::shader ? 1 : target.waves_for_group(info.max_group_size);
  budget.max_waves =
      info.kind == FunctionKind::kernel ? target.waves_for_lds(info.kernel.lds_bytes, info.max_group_size) : most_waves;
  // An occupancy that LDS rules out anyway is not worth spilling for.
  budget.min_waves = std::clamp(std::max(group_waves, std::min(info.min_waves, budget.max_waves)), 1U, most_waves);
  if (info.max_waves != 0) budget.max_waves = std::min(budget.max_waves, info.max_waves);
  budget.max_waves = std::max(budget.max_waves, budget.min_waves);

  const bool unified = target.has(isa::Feature::unified_agprs);
  budget.vectors = target.vector_registers_for_waves(budget.min_waves);
  if (info.max_vgprs != 0) budget.vectors = std::min(budget.vectors, info.max_vgprs * (unified ? 2 : 1));
  budget.vgprs = std::min<unsigned>(budget.vectors, target.processor->vgprs);
  budget.agprs = std::min<unsigned>(budget.vectors, target.processor->agprs);
  if (!unified) budget.vectors = budget.vgprs + budget.agprs;
  budget.sgprs = addressable_sgprs(target, budget.min_waves);
  if (info.max_sgprs > extra_sgprs(target)) budget.sgprs = std::min(budget.sgprs, info.max_sgprs - extra_sgprs(target));
  return budget;
}

/// Narrows `budget` to that of every function that can reach function `index`.
void fit_callers(const isa::Target& target, const Program& program, uint32_t index, Budget& budget) {
  std::vector<bool> reaches(program.functions.size());
  reaches[index] = true;
  bool through_pointer = program.functions[index].address_taken;
  for (bool grew = true; grew;) {
    grew = false;
    for (size_t i = program.functions.size(); i-- > 0;) {
      const FunctionInfo& caller = program.functions[i];
      const auto is_reached = [&](SymbolId callee) { return reaches[program.symbols[callee].index]; };
      if (reaches[i] || !((through_pointer && caller.calls_indirectly) ||
                          std::any_of(caller.callees.begin(), caller.callees.end(), is_reached))) {
        continue;
      }
      reaches[i] = grew = true;
      through_pointer = through_pointer || caller.address_taken;
      const Budget outer = own_budget(target, caller);
      budget.sgprs = std::min(budget.sgprs, outer.sgprs);
      budget.vgprs = std::min(budget.vgprs, outer.vgprs);
      budget.agprs = std::min(budget.agprs, outer.agprs);
      budget.vectors = std::min(budget.vectors, outer.vectors);
    }
  }
}

}  // namespace

unsigned extra_sgprs(const isa::Target& target) { return target.processor->generation == 9 ? 6 : 2; }

Budget budget_of(const Function& function, const PassOptions& options) {
  Budget budget = own_budget(function.target, function.info());
  if (function.info().kind == FunctionKind::callable) {
    fit_callers(function.target, *function.program, function.index, budget);
  }
  if (options.stress_vgprs != 0) {
    const unsigned limit = std::max<unsigned>(options.stress_vgprs, least_stressed_registers);
    budget.vgprs = std::min(budget.vgprs, limit);
    budget.agprs = std::min(budget.agprs, limit);
    budget.vectors = std::min(budget.vectors, budget.vgprs + budget.agprs);
  }
  if (options.stress_sgprs != 0) {
    budget.sgprs = std::min(budget.sgprs, std::max<unsigned>(options.stress_sgprs, least_stressed_registers));
  }
  return budget;
}

unsigned waves_with(const Function& function, const Budget& budget, unsigned vectors, unsigned sgprs) {
  const isa::Target& target = function.target;
  if (!target.has(isa::Feature::unified_agprs)) vectors = std::min<unsigned>(vectors, target.processor->vgprs);
  return std::min(budget.max_waves, target.waves_for_registers(vectors, 0, sgprs + extra_sgprs(target)));
}

unsigned vectors_for_waves(const Function& function, const Budget& budget, unsigned waves) {
  const bool unified = function.target.has(isa::Feature::unified_agprs);
  return std::min(unified ? budget.vectors : budget.vgprs, function.target.vector_registers_for_waves(waves));
}

unsigned sgprs_for_waves(const Function& function, const Budget& budget, unsigned waves) {
  return std::min(budget.sgprs, addressable_sgprs(function.target, waves));
}

}  // namespace comber::mir

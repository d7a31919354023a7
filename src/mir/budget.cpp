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
  // In a graphics stage, the default group size means that there are no workgroups.
  const bool is_alone =
      info.shader.stage != ShaderStage::compute && info.max_group_size == FunctionInfo().max_group_size;
  const unsigned group_waves = is_alone ? 1 : target.waves_for_group(info.max_group_size);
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

/// What passes from a caller to its callees, in the units of FunctionInfo's limits.
struct Limits {
  unsigned vgprs = ~0U;
  unsigned sgprs = ~0U;

  /// Returns whether anything changed.
  bool narrow_to(const Limits& other) {
    const bool changes = other.vgprs < vgprs || other.sgprs < sgprs;
    *this = {std::min(vgprs, other.vgprs), std::min(sgprs, other.sgprs)};
    return changes;
  }
};

Limits own_limits(const isa::Target& target, const FunctionInfo& info) {
  const Budget budget = own_budget(target, info);
  return {target.has(isa::Feature::unified_agprs) ? budget.vectors / 2 : budget.vgprs,
          budget.sgprs + extra_sgprs(target)};
}

}  // namespace

unsigned extra_sgprs(const isa::Target& target) { return target.processor->generation == 9 ? 6 : 2; }

void make_room_for_outside_calls(const isa::Target& target, const FunctionInfo& kernel, Resources& total) {
  const Budget own = own_budget(target, kernel);
  const Budget callee = own_budget(target, {.kind = FunctionKind::callable});
  const auto raise = [](uint16_t& count, unsigned to) { count = std::max<unsigned>(count, to); };
  raise(total.sgprs, std::min(own.sgprs, callee.sgprs));
  if (target.has(isa::Feature::unified_agprs)) {
    // LLVM gives a function that may want AGPRs half of each kind.
    raise(total.vgprs, std::min(callee.vgprs, (own.vectors - total.agprs) / 4 * 4));
    raise(total.agprs, std::min(callee.vectors / 2, own.vectors - std::min(own.vectors, (total.vgprs + 3U) / 4 * 4)));
  } else {
    raise(total.vgprs, std::min(own.vgprs, callee.vgprs));
    raise(total.agprs, std::min(own.agprs, callee.agprs));
  }
  total.uses_vcc = total.dynamic_stack = true;
}

void pass_limits_to_callees(const isa::Target& target, Program& program) {
  std::vector<FunctionInfo>& functions = program.functions;
  const auto is_callable = [](const FunctionInfo& info) { return info.kind == FunctionKind::callable; };
  if (std::none_of(functions.begin(), functions.end(), is_callable)) return;
  // One more node stands for every indirect call.
  const auto indirect = static_cast<uint32_t>(functions.size());
  std::vector<Limits> limits(indirect + 1);
  std::vector<uint32_t> work;
  for (uint32_t index = 0; index < indirect; ++index) {
    limits[index] = own_limits(target, functions[index]);
    work.push_back(index);
  }
  while (!work.empty()) {
    const uint32_t caller = work.back();
    work.pop_back();
    const auto pass_to = [&](uint32_t callee) {
      if (limits[callee].narrow_to(limits[caller])) work.push_back(callee);
    };
    if (caller == indirect) {
      for (uint32_t index = 0; index < indirect; ++index) {
        if (functions[index].address_taken) pass_to(index);
      }
      continue;
    }
    if (functions[caller].calls_indirectly) pass_to(indirect);
    for (const SymbolId callee : functions[caller].callees) {
      if (program.symbols[callee].defined) pass_to(program.symbols[callee].index);
    }
  }
  for (uint32_t index = 0; index < indirect; ++index) {
    FunctionInfo& info = functions[index];
    if (!is_callable(info)) continue;
    const Limits own = own_limits(target, info);
    if (limits[index].vgprs < own.vgprs) info.max_vgprs = limits[index].vgprs;
    if (limits[index].sgprs < own.sgprs) info.max_sgprs = limits[index].sgprs;
  }
}

Budget budget_of(const Function& function, const PassOptions& options) {
  Budget budget = own_budget(function.target, function.info());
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

#include "driver/pipeline.h"

#include <algorithm>

#include "flow/passes.h"
#include "linearise/passes.h"
#include "opt/passes.h"
#include "regalloc/passes.h"
#include "sched/passes.h"
#include "sync/passes.h"

namespace comber::driver {
namespace {

class StepList {
 public:
  void add(std::string_view name, StepKind kind) { steps.push_back({name, kind}); }
  void add(std::span<const ir::ModulePass> passes) {
    for (const ir::ModulePass& pass : passes)
      steps.push_back({.name = pass.name,
                       .kind = StepKind::ir,
                       .least_level = pass.least_level,
                       .required = false,
                       .module_pass = &pass});
  }
  void add(std::span<const ir::Pass> passes) {
    for (const ir::Pass& pass : passes)
      steps.push_back({pass.name, StepKind::ir, pass.least_level, &pass, nullptr, pass.required});
  }
  void add(std::span<const mir::Pass> passes) {
    for (const mir::Pass& pass : passes)
      steps.push_back({pass.name, StepKind::mir, pass.least_level, nullptr, &pass, pass.required});
  }
  void reach(Stage stage) { steps.back().stage = stage; }

  std::vector<Step> steps;
};

std::vector<Step>::const_iterator find_step(const std::vector<Step>& steps, std::string_view name) {
  const auto found = std::ranges::find(steps, name, &Step::name);
  if (found == steps.end()) fail("there is no pass '{}'", name);
  return found;
}

bool contains(const std::vector<std::string>& names, std::string_view name) {
  return std::ranges::find(names, name) != names.end();
}

std::vector<Step> range_of_steps(const std::vector<Step>& all, const Options& options, StepKind input) {
  const Inspection& inspection = options.inspection;
  const auto first =
      inspection.start_after.empty()
          ? std::ranges::find_if(all, [&](const Step& step) { return step.kind >= std::max(input, StepKind::ir); })
          : find_step(all, inspection.start_after) + 1;
  const auto end = inspection.stop_after.empty() ? all.end() : find_step(all, inspection.stop_after) + 1;
  std::vector<Step> steps;
  for (auto step = first; step < end; ++step) {
    if (step->least_level <= options.passes.level && !contains(inspection.skipped_passes, step->name))
      steps.push_back(*step);
  }
  return steps;
}

void require_correct_code(const std::vector<Step>& all, const std::vector<Step>& chosen, const Inspection& inspection,
                          StepKind input) {
  for (const Step& step : all) {
    const bool is_due = input == StepKind::import || contains(inspection.skipped_passes, step.name);
    if (step.required && is_due && std::ranges::count(chosen, step.name, &Step::name) == 0)
      fail("the code would be wrong without the pass '{}'; use --stop-after to see the IR without it", step.name);
  }
}

/// Later passes cannot read what import leaves abstract, so a choice of them brings the passes that lower it.
void add_lowerings(const std::vector<Step>& all, const Inspection& inspection, std::vector<Step>& steps) {
  for (const std::string_view name : {"lower-calls", "lower-pointers"}) {
    const auto lowering = find_step(all, name);
    const auto first =
        std::ranges::find_if(steps, [&](const Step& step) { return find_step(all, step.name) >= lowering; });
    if (first != steps.end() && first->name != name && !contains(inspection.skipped_passes, name))
      steps.insert(first, *lowering);
  }
}

}  // namespace

std::vector<Step> whole_pipeline() {
  StepList list;
  list.add("import", StepKind::import);
  list.add(opt::module_passes());
  list.add(opt::early_passes());
  list.add(flow::shape_passes());
  list.reach(Stage::shaped);
  list.add(opt::late_passes());
  list.add("select", StepKind::select);
  list.reach(Stage::machine);
  list.add(sched::early_passes());
  list.add(regalloc::vector_passes());
  list.add(linearise::passes());
  list.add(regalloc::scalar_passes());
  list.add(linearise::cleanup_passes());
  list.add(sched::late_passes());
  list.add(sync::passes());
  list.add("emit", StepKind::emit);
  return std::move(list.steps);
}

std::vector<Step> choose_steps(const Options& options, StepKind input) {
  const Inspection& inspection = options.inspection;
  const std::vector<Step> all = whole_pipeline();
  std::vector<Step> steps;
  if (inspection.run_passes.empty()) steps = range_of_steps(all, options, input);
  for (const std::string& name : inspection.run_passes) {
    if (name != all.front().name) steps.push_back(*find_step(all, name));
  }
  if (input == StepKind::import) add_lowerings(all, inspection, steps);

  steps.insert(steps.begin(), all.front());
  Stage stage = steps.front().stage = input == StepKind::mir ? Stage::machine : Stage::unshaped;
  bool is_at_start = true;
  for (Step& step : std::span(steps).subspan(1)) {
    const bool machine_ir = stage == Stage::machine;
    if (machine_ir != (step.kind > StepKind::select)) {
      fail("pass '{}' works on the {} IR, which it is not given", step.name, machine_ir ? "mid-level" : "machine");
    }
    if (step.module_pass != nullptr && !is_at_start) fail("pass '{}' must come first", step.name);
    is_at_start = step.module_pass != nullptr;
    if (step.kind == StepKind::emit && &step != &steps.back()) fail("no pass can follow 'emit'");
    stage = step.stage = std::max(stage, step.stage);
  }
  if (steps.back().kind == StepKind::emit) require_correct_code(all, steps, inspection, input);
  for (Step& step : steps) step.printed = inspection.print_after_all || contains(inspection.print_after, step.name);
  return steps;
}

std::vector<std::string_view> pass_names() {
  std::vector<std::string_view> names;
  for (const Step& step : whole_pipeline()) names.push_back(step.name);
  return names;
}

}  // namespace comber::driver

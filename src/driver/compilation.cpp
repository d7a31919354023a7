#include "driver/compilation.h"

#include <algorithm>

#include "flow/verify.h"
#include "import/import.h"
#include "ir/text.h"
#include "ir/verify.h"
#include "mir/budget.h"
#include "mir/text.h"
#include "mir/verify.h"
#include "program/scratch_limit.h"
#include "select/select.h"

namespace comber::driver {

Compilation::Compilation(Source& source, std::span<const Step> steps, const Options& options)
    : source_(source),
      program_(source.module.program),
      steps_(steps),
      options_(options),
      emits_(steps.back().kind == StepKind::emit),
      starts_as_machine_ir_(!source.machine_functions.empty()) {}

template <typename Action>
void Compilation::in_function(uint32_t index, Action action) {
  try {
    action();
  } catch (Error& error) {
    if (error.diagnostic.function.empty())
      error.diagnostic.function = program_.symbols[program_.functions[index].symbol].name;
    throw;
  }
}

/// Module passes come straight after reading. The step before each is shown and verified here.
void Compilation::run_module_passes(std::string& log) {
  for (size_t step = 1; step < steps_.size() && steps_[step].module_pass != nullptr; ++step) {
    for (uint32_t index = 0; index < program_.functions.size(); ++index) {
      if (source_.module.functions[index].blocks.empty()) continue;
      in_function(index, [&] { inspect(steps_[step - 1], index, log); });
    }
    const Clock::time_point start = Clock::now();
    steps_[step].module_pass->run(source_.module, source_.target, options_.passes);
    module_pass_times_.push_back(Clock::now() - start);
  }
}

void Compilation::run_all(std::string& log) {
  run_module_passes(log);
  groups_ = group_functions(program_);
  group_needs_.resize(groups_.size());
  finished_.resize(program_.functions.size());
  published_.resize(program_.functions.size());
  reports_.resize(program_.functions.size());
  source_.machine_functions.resize(program_.functions.size());
  const auto collect_logs = [&] {
    for (const Report& report : reports_) log += report.log;
  };
  try {
    run_groups(groups_, source_.pool, *this);
    source_.pool.stop();
  } catch (const Error&) {
    collect_logs();
    throw;
  }
  collect_logs();
}

uint64_t Compilation::cost(uint32_t group) const {
  uint64_t instructions = 0;
  if (starts_as_machine_ir_) return instructions;
  for (const uint32_t index : groups_[group].functions) instructions += source_.module.functions[index].insts.size();
  return instructions;
}

void Compilation::run(uint32_t number) {
  const CallGroup& group = groups_[number];
  mir::Resources callees;
  for (const uint32_t callee : group.callees) cover(callees, group_needs_[callee]);
  for (const uint32_t index : group.functions) in_function(index, [&] { compile_function(index); });

  // In a cycle any member may run below any other, to a depth that only the launch knows.
  if (group.recursive) {
    const uint32_t frames_below = callees.frame_bytes;
    for (const uint32_t index : group.functions) cover(callees, finished_[index].own.resources);
    callees.frame_bytes = frames_below;
    callees.dynamic_stack = true;
  }
  group_needs_[number] = callees;
  for (const uint32_t index : group.functions) {
    in_function(index, [&] { finish_function(index, callees); });
    cover(group_needs_[number], finished_[index].total);
  }
}

void Compilation::compile_function(uint32_t index) {
  // Text may name a callee without giving its body.
  if (starts_as_machine_ir_ ? source_.machine_functions[index].blocks.empty()
                            : source_.module.functions[index].blocks.empty())
    return;
  const bool timed = options_.inspection.time_passes;
  for (const Step& step : steps_) {
    const Clock::time_point start = timed ? Clock::now() : Clock::time_point();
    run_step(step, index);
    if (timed) reports_[index].times.push_back(Clock::now() - start);
    const bool is_past = &step < &steps_[module_pass_times_.size()];
    if (step.kind != StepKind::emit && !is_past) inspect(step, index, reports_[index].log);
  }
  if (!emits_) finished_[index].own.resources = source_.machine_functions[index].resources;
}

void Compilation::run_step(const Step& step, uint32_t index) {
  mir::Function& machine = source_.machine_functions[index];
  const ir::PassContext context{source_.target, options_.passes, program_};
  switch (step.kind) {
    case StepKind::import: break;
    case StepKind::ir:
      if (step.ir_pass != nullptr) step.ir_pass->run(source_.module.functions[index], context);
      break;
    case StepKind::select:
      machine = select::select_instructions(source_.module.functions[index], context);
      source_.module.functions[index] = {};
      break;
    case StepKind::mir: step.mir_pass->run(machine, {options_.passes, published_}); break;
    case StepKind::emit:
      finished_[index].own =
          emit::encode_function(machine, options_.file_type == FileType::assembly || options_.keep_assembly ||
                                             program_.wants_listing || !program_.module_assembly.empty());
      machine = {};
      break;
  }
}

void Compilation::inspect(const Step& step, uint32_t index, std::string& log) {
  const bool machine_ir = step.stage == Stage::machine;
  if (step.printed) {
    log += fmt::format("; *** after {} ***\n{}\n", step.name,
                       machine_ir ? mir::to_text(source_.machine_functions[index])
                                  : ir::print(source_.module.functions[index], program_));
  }
  if (!options_.passes.verify) return;
  try {
    if (machine_ir) {
      mir::verify(source_.machine_functions[index]);
    } else {
      ir::verify(source_.module.functions[index], program_);
      if (step.stage == Stage::shaped) flow::verify_shape(source_.module.functions[index]);
    }
  } catch (Error& error) {
    error.diagnostic.message = fmt::format("after pass '{}': {}", step.name, error.what());
    throw;
  }
}

void Compilation::finish_function(uint32_t index, const mir::Resources& callees) {
  emit::FinishedFunction& function = finished_[index];
  const FunctionInfo& info = program_.functions[index];
  function.total = with_callees(function.own.resources, callees);
  if (function.total.calls_outside && info.kind != FunctionKind::callable)
    mir::make_room_for_outside_calls(source_.target, info, function.total);
  if (!function.own.code.empty() || !source_.machine_functions[index].blocks.empty())
    published_[index] = &function.total;
  if (!emits_) return;
  for (const object::Relocation& relocation : function.own.relocations) {
    const std::string& name = program_.symbols[relocation.symbol].name;
    if (std::ranges::binary_search(source_.missing_functions, name)) import::refuse_undefined_function(name);
  }
  if (program_.code_object_version == 4 && info.kind == FunctionKind::kernel && function.total.dynamic_stack) {
    fail(
        "recursion, dynamic allocas and calls to other objects need a stack that code object version 4 cannot ask for; "
        "build the module for version 5 or later (clang's -mcode-object-version=5)");
  }
  require_scratch_within_limit(function.total.frame_bytes, options_.passes);
  if (info.kind == FunctionKind::kernel) emit::finish_kernel(source_.target, program_, info, function);
}

std::string Compilation::text() const {
  if (steps_.back().stage != Stage::machine) return ir::print(source_.module);
  std::string text;
  for (const mir::Function& function : source_.machine_functions) {
    if (!function.blocks.empty()) text.append(text.empty() ? "" : "\n").append(mir::to_text(function));
  }
  return text;
}

std::vector<Clock::duration> Compilation::step_times() const {
  std::vector<Clock::duration> totals(steps_.size());
  std::ranges::copy(module_pass_times_, totals.begin() + 1);
  for (const Report& report : reports_) {
    for (size_t step = 0; step < report.times.size(); ++step) totals[step] += report.times[step];
  }
  return totals;
}

}  // namespace comber::driver

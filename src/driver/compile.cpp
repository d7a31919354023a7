#include "driver/compile.h"

#include <algorithm>

#include "assembler/assembler.h"
#include "driver/checking.h"
#include "driver/compilation.h"
#include "driver/statistics.h"
#include "flow/passes.h"
#include "ir/text.h"
#include "object/source_places.h"

namespace comber::driver {
namespace {

template <typename Action>
auto in_file(std::string_view name, Action action) {
  try {
    return action();
  } catch (Error& error) {
    if (error.diagnostic.file.empty()) error.diagnostic.file = name;
    throw;
  }
}

/// Module-level assembly may define and use any symbol, so such a module is assembled as a whole.
object::Object assemble_module(const emit::FinishedModule& module) {
  try {
    return assembler::assemble(
               emit::print_assembly(module), {},
               {.cpu = module.target.id(), .attributes = module.target.wave_size == 64 ? "+wavefrontsize64" : ""})
        .object;
  } catch (const Error& error) {
    fail("in the module-level assembly: {}", error.what());
  }
}

void warn_of_large_frames(const emit::FinishedModule& module, std::vector<Diagnostic>& warnings) {
  for (size_t index = 0; index < module.functions.size(); ++index) {
    const FunctionInfo& info = module.program.functions[index];
    const uint32_t bytes = module.functions[index].own.resources.frame_bytes;
    if (!info.warned_frame_bytes || bytes <= *info.warned_frame_bytes) continue;
    warnings.push_back(
        {.severity = Severity::warning,
         .message = fmt::format("stack frame size ({}) exceeds limit ({}) in '{}' [-Wframe-larger-than]", bytes,
                                *info.warned_frame_bytes, object::demangle(module.program.symbols[info.symbol].name))});
  }
}

void write_output(const emit::FinishedModule& module, const Options& options, Result& result) {
  result.kernels = kernel_statistics(module);
  warn_of_large_frames(module, result.warnings);
  if (options.passes.verify) require_no_findings(object::write_relocatable(emit::build_object(module)), module.target);
  if (options.file_type == FileType::assembly) {
    result.output = emit::print_assembly(module);
    return;
  }
  if (options.keep_assembly) result.assembly = emit::print_assembly(module);
  object::Object object = module.program.module_assembly.empty() ? emit::build_object(module) : assemble_module(module);
  // Graphics drivers link by themselves.
  const bool is_linked = options.file_type != FileType::object && module.program.runtime == Runtime::hsa;
  result.output = !is_linked ? object::write_relocatable(object) : object::write_linked(std::move(object));
}

std::string time_table(std::span<const Step> steps, std::span<const Clock::duration> times) {
  Clock::duration total{};
  for (const Clock::duration time : times) total += time;
  std::string text = fmt::format("{:>10} {:>6}  pass\n", "ms", "%");
  const auto add_row = [&](Clock::duration time, std::string_view name) {
    const std::chrono::duration<double, std::milli> milliseconds = time;
    text += fmt::format("{:10.3f} {:6.1f}  {}\n", milliseconds.count(), 100 * milliseconds / total, name);
  };
  for (size_t index = 0; index < steps.size(); ++index) add_row(times[index], steps[index].name);
  add_row(total, "total");
  return text;
}

Result compile_module(std::string_view input, std::string_view name, const Options& options, std::string& log) {
  const std::vector<Step> steps = choose_steps(options, kind_of_input(name));
  const Clock::time_point start = Clock::now();
  Source source(input, name, options);
  const Clock::duration reading = Clock::now() - start;

  Compilation compilation(source, steps, options);
  compilation.run_all(log);

  const Clock::time_point compiled = Clock::now();
  Result result{.target = source.target.id(), .warnings = std::move(source.warnings)};
  if (steps.back().kind == StepKind::emit) {
    write_output(compilation.finished(), options, result);
  } else {
    result.output = compilation.text();
  }
  if (options.inspection.time_passes) {
    std::vector<Clock::duration> times = compilation.step_times();
    times.front() += reading;
    if (steps.back().kind == StepKind::emit) times.back() += Clock::now() - compiled;
    log += time_table(steps, times);
  }
  for (Diagnostic& warning : result.warnings) {
    if (warning.file.empty()) warning.file = name;
  }
  return result;
}

}  // namespace

Result compile(std::string_view input, std::string_view name, const Options& options, std::string* log) {
  std::string unwanted_log;
  return in_file(name, [&] { return compile_module(input, name, options, log != nullptr ? *log : unwanted_log); });
}

std::string show_uniformity(std::string_view input, std::string_view name, const Options& options) {
  return in_file(name, [&] {
    if (kind_of_input(name) == StepKind::mir) fail("uniformity is found before selection, and this is machine IR");
    Source source(input, name, options, /*keep_names=*/true);
    Options shaping;
    for (const ir::Pass& pass : flow::shape_passes()) shaping.inspection.run_passes.emplace_back(pass.name);
    const std::vector<Step> steps = choose_steps(shaping, StepKind::ir);
    std::string log;
    Compilation(source, steps, options).run_all(log);
    return ir::print(source.module, {.mark_divergent = true, .names = source.names});
  });
}

}  // namespace comber::driver

#include "cli/compile_flags.h"

#include <algorithm>

#include "abi/abi.h"

namespace comber::cli {

void TargetFlags::declare(Arguments& arguments) {
  arguments.heading("Target");
  arguments.option("mcpu", cpu, "CHIP",
                   "A chip or a target id, such as gfx942 or gfx942:xnack- (default: the input's)");
  arguments.option("mattr", attributes, "LIST", "Features, such as +wavefrontsize64,-xnack");
  arguments.option("mtriple", triple, "TRIPLE", "amdgcn-amd-amdhsa; for shaders, also Mesa's and PAL's");
}

isa::Target TargetFlags::target() const {
  try {
    abi::runtime_of(triple, "-mtriple");
    return cpu.empty() ? isa::Target() : isa::parse_target(cpu, attributes);
  } catch (const Error& error) {
    throw UsageError{error.what()};
  }
}

void CompileFlags::declare(Arguments& arguments) {
  target.declare(arguments);
  arguments.heading("Compilation");
  arguments.choice("O", level_, {"0", "1", "2", "3"}, "Optimisation level (default: 3)");
  arguments.choice("fp-contract", fp_contract_, {"off", "on", "fast"},
                   "Fuse never, where the IR allows (default), or always");
  arguments.choice("amdhsa-code-object-version", code_object_version_, {"5", "6"}, "Default: the module's, or 6");
  arguments.option("j,jobs", options_.threads, "N", "Compile functions on N threads; 0 is one per core (default: 1)");
  arguments.option("max-scratch", options_.passes.max_scratch, "BYTES", "Give up as soon as a lane needs more scratch");
  arguments.flag("whole-program", options_.whole_program, "No other object will be linked with the output");
  arguments.option("amdgpu-kernarg-preload-count", options_.preloaded_arguments, "N",
                   "Preload each kernel's first N arguments, on chips that can");
  arguments.flag("no-line-tables", no_line_tables_, "Ignore the IR's debug locations");
  arguments.flag("verify", options_.passes.verify, "Verify every pass, and check the result's waits");
  arguments.heading("Working on the compiler");
  arguments.choice("sched-direction", sched_direction_, {"auto", "top-down", "bottom-up", "bidirectional"}, "");
  arguments.option("stress-vgprs", stress_vgprs_, "N", "Shrink the vector register file to N");
  arguments.option("stress-sgprs", stress_sgprs_, "N", "Shrink the scalar register file to N");
  arguments.list("skip-pass", options_.inspection.skipped_passes, "PASS", "Leave out an optional pass");
  arguments.choice("reader", options_.inspection.reader, {"auto", "llvm", "own"}, "Which reader takes LLVM IR");
}

driver::Options CompileFlags::options() const {
  static_cast<void>(target.target());
  driver::Options options = options_;
  options.cpu = target.cpu;
  options.attributes = target.attributes;
  options.triple = target.triple;
  options.line_tables = !no_line_tables_;
  if (!code_object_version_.empty()) options.code_object_version = code_object_version_[0] - '0';
  for (const std::string& name : options.inspection.skipped_passes) require_pass(name);

  PassOptions& passes = options.passes;
  passes.level = level_[0] - '0';
  passes.stress_vgprs = std::min(stress_vgprs_, 0xffffU);
  passes.stress_sgprs = std::min(stress_sgprs_, 0xffffU);
  if (fp_contract_ == "off") passes.fp_contract = FpContract::off;
  if (fp_contract_ == "fast") passes.fp_contract = FpContract::fast;
  if (sched_direction_ == "top-down") passes.sched_direction = SchedDirection::top_down;
  if (sched_direction_ == "bottom-up") passes.sched_direction = SchedDirection::bottom_up;
  if (sched_direction_ == "bidirectional") passes.sched_direction = SchedDirection::bidirectional;
  return options;
}

void require_pass(const std::string& name) {
  std::string known;
  for (const std::string_view pass : driver::pass_names()) {
    if (pass == name) return;
    known.append(known.empty() ? "" : ", ").append(pass);
  }
  throw UsageError{fmt::format("there is no pass '{}'; the passes are {}", name, known)};
}

driver::FileType file_type_of(std::string_view flag, std::string_view output, driver::FileType fallback) {
  const size_t dot = output.rfind('.');
  const std::string_view kind = !flag.empty() ? flag : dot == std::string_view::npos ? "" : output.substr(dot + 1);
  if (kind == "asm" || kind == "s" || kind == "S" || kind == "amdgcn") return driver::FileType::assembly;
  if (kind == "obj" || kind == "o") return driver::FileType::object;
  if (kind == "hsaco" || kind == "co" || kind == "so") return driver::FileType::code_object;
  return fallback;
}

}  // namespace comber::cli

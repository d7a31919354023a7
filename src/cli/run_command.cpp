#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <optional>

#include "cli/command.h"
#include "cli/compile_flags.h"
#include "cli/gpu.h"
#include "cli/progress.h"
#include "driver/stages.h"
#include "emu/emulator.h"
#include "emu/launch/launch_file.h"
#include "object/code_object.h"
#include "support/file.h"

namespace comber::cli {
namespace {

namespace fs = std::filesystem;

struct Job {
  std::string path;
  fs::path root;  ///< The folder in which it was found.
};

void add_jobs(const std::string& path, std::vector<Job>& jobs) {
  std::error_code error;
  if (!fs::is_directory(path, error)) return jobs.push_back({path, fs::path(path).parent_path()});
  std::vector<std::string> found;
  for (fs::recursive_directory_iterator entry(path, error), end; !error && entry != end; entry.increment(error)) {
    if (entry->path().extension() == ".json") found.push_back(entry->path());
  }
  if (error) fail("cannot list the folder: {}", error.message());
  if (found.empty()) fail("there are no launch files (*.json) in this folder");
  std::sort(found.begin(), found.end());
  for (std::string& file : found) jobs.push_back({std::move(file), path});
}

/// A code object, or the reason why there is none.
struct Code {
  std::string source;
  uint32_t wave_size = 0;  ///< That a shader's launch asks for.
  std::string bytes;
  object::CodeObject object;
  std::optional<Diagnostic> failure;
};

class RunCommand final : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.operands("PATH", paths_, "Launch files, or folders to search for them");
    arguments.option("code", code_path_, "FILE", "Run this code object instead of compiling each launch's module");
    arguments.option("code-dir", code_folder_, "DIR",
                     "Take the code for PATH/a/b.ll from DIR/a/b.hsaco instead of compiling it");
    arguments.flag("device", uses_gpu_, "Run on this machine's GPU, through HIP's runtime, instead of the emulator");
    arguments.flag("stats", prints_statistics_, "Print executed instructions by unit, and modelled cycles");
    arguments.option("stats-json", statistics_path_, "FILE", "Write the same as JSON");
    arguments.flag("record", records_, "Write the results to the files that 'expect' names, instead of comparing them");
    arguments.flag("interpret", interprets_,
                   "First interpret the module after each pass on the mid-level IR, and name the first at fault");
    arguments.flag("trace", traces_, "Print each executed instruction with its results");
    arguments.flag("fail-on-warning", fails_on_warning_, "Fail a launch that has warnings, such as an LDS race");
    arguments.option("step-limit", options_.step_limit, "N",
                     fmt::format("Stop after N instructions in which no wave ends (default {})", options_.step_limit));
    arguments.flag("q,quiet", quiet_, "Do not list the launches that pass");
    flags_.declare(arguments);
  }

  Status run() override {
    if (!code_path_.empty() && !code_folder_.empty()) throw UsageError{"give either --code or --code-dir, not both"};
    if (uses_gpu_) open_gpu();
    compile_options_ = flags_.options();
    options_.statistics = prints_statistics_ || !statistics_path_.empty();
    options_.trace = traces_ ? stdout : nullptr;
    std::vector<Job> jobs;
    for (const std::string& path : paths_) about_file(path, [&] { add_jobs(path, jobs); });
    for (const Job& job : jobs) require_different_files(job.path, statistics_path_);

    std::FILE* listing = statistics_path_ == "-" ? stderr : stdout;
    size_t failed = 0;
    const Progress progress(jobs.size());
    for (const Job& job : jobs) {
      if (!traces_) progress.show(&job - jobs.data());
      const size_t measured = statistics_.size();
      const bool passed = run_job(job);
      progress.clear();
      failed += passed ? 0 : 1;
      if (!passed || !quiet_) fmt::print(listing, "{} {}\n", passed ? "PASS" : "FAIL", job.path);
      if (prints_statistics_ && statistics_.size() > measured)
        fmt::print(listing, "{}", to_text(statistics_.back().statistics));
      std::fflush(listing);
    }
    if (!statistics_path_.empty()) {
      for (const std::string& source : sources_) require_different_files(source, statistics_path_);
      write_file(statistics_path_, to_json(statistics_));
    }
    fmt::print(listing, "{} passed, {} failed\n", jobs.size() - failed, failed);
    return failed == 0 ? Status::success : Status::failure;
  }

 private:
  void open_gpu() {
    if (prints_statistics_ || !statistics_path_.empty() || traces_)
      throw UsageError{"--stats, --stats-json and --trace need the emulator, so they do not go with --device"};
    gpu_.emplace();
    if (flags_.target.cpu.empty() && code_path_.empty() && code_folder_.empty()) flags_.target.cpu = gpu_->target;
  }

  [[nodiscard]] std::string source_of(const Job& job, const std::string& module) const {
    if (!code_path_.empty()) return code_path_;
    if (module.empty()) fail("'module' is missing; name one, or give a code object with --code");
    if (code_folder_.empty()) return module;
    const fs::path inside = fs::path(module).lexically_normal().lexically_relative(job.root.lexically_normal());
    return (code_folder_ / (inside.empty() ? fs::path(module).filename() : inside)).replace_extension(".hsaco");
  }

  void load(Code& code) const {
    code.bytes = read_file(code.source);
    if (code_path_.empty() && code_folder_.empty() && !object::is_elf(code.bytes)) {
      driver::Options options = compile_options_;
      if (code.wave_size != 0)
        options.attributes += fmt::format("{}+wavefrontsize{}", options.attributes.empty() ? "" : ",", code.wave_size);
      driver::Result result = driver::compile(code.bytes, code.source, options);
      for (const Diagnostic& warning : result.warnings) report(warning);
      code.bytes = std::move(result.output);
    }
    code.object = object::read_code_object(code.bytes);
    const isa::Processor* wanted = flags_.target.target().processor;
    if (wanted != nullptr && wanted != code.object.target.processor &&
        !code.object.target.processor->members.has(wanted->chip)) {
      fail("the code object is for {}, not {}", code.object.target.processor->name, wanted->name);
    }
  }

  /// The launches of a module usually follow one another, so the latest few are kept.
  const Code& code_for(const std::string& source, uint32_t wave_size) {
    constexpr size_t most_kept = 16;
    auto entry = std::find_if(codes_.begin(), codes_.end(),
                              [&](const auto& code) { return code->source == source && code->wave_size == wave_size; });
    if (entry == codes_.end()) {
      sources_.push_back(source);
      if (codes_.size() == most_kept) codes_.pop_back();
      entry = codes_.insert(codes_.begin(), std::make_unique<Code>(Code{.source = source, .wave_size = wave_size}));
      try {
        about_file(source, [&] { load(**entry); });
      } catch (const Error& error) {
        (*entry)->failure = error.diagnostic;
      }
    }
    if (const auto& failure = (*entry)->failure) throw Error(*failure);
    return **entry;
  }

  void interpret(const emu::LaunchFile& file) {
    const std::string& module = file.module();
    if (module.empty()) fail("'module' is missing, so there is nothing to interpret");
    if (module != interpreted_module_) {
      about_file(module, [&] {
        const std::string bytes = read_file(module);
        if (object::is_elf(bytes)) fail("cannot interpret a code object; 'module' must name IR");
        stages_ = driver::record_stages(bytes, module, compile_options_);
      });
      interpreted_module_ = module;
    }
    stages_.check(file.launch(), [&] { return file.mismatches(); }, options_.step_limit);
  }

  bool launch(const Job& job) {
    using Expected = emu::LaunchFile::Expected;
    const emu::LaunchFile file(job.path, records_ ? Expected::recorded : Expected::compared);
    const std::optional<emu::ShaderLaunch>& shader = file.launch().shader;
    if (shader && (interprets_ || gpu_)) fail("only the emulator runs a shader, so --interpret and --device do not");
    if (interprets_) interpret(file);
    const Code& code = code_for(source_of(job, file.module()), shader ? shader->wave_size : 0);
    if (gpu_) {
      if (const std::string problem = gpu_->run(job.path, code.bytes, records_); !problem.empty()) fail("{}", problem);
      return true;
    }
    const emu::Report result = emu::run_kernel(code.object, file.launch(), options_);
    for (const std::string& warning : result.warnings) {
      report(
          {.severity = fails_on_warning_ ? Severity::error : Severity::warning, .file = job.path, .message = warning});
    }
    const std::vector<std::string> mismatches = file.mismatches();
    for (const std::string& mismatch : mismatches) report({.file = job.path, .message = mismatch});
    const bool passed = mismatches.empty() && (!fails_on_warning_ || result.warnings.empty());
    if (records_ && passed) file.record();
    if (options_.statistics) statistics_.push_back({job.path, file.launch().kernel, passed, result.statistics});
    return passed;
  }

  bool run_job(const Job& job) {
    try {
      return about_file(job.path, [&] { return launch(job); });
    } catch (const Error& error) {
      std::fflush(stdout);
      report(error.diagnostic);
      return false;
    }
  }

  std::vector<std::string> paths_;
  std::vector<std::string> sources_;  ///< The modules and code objects that were read.
  std::string code_path_;
  std::string code_folder_;
  std::string statistics_path_;
  bool prints_statistics_ = false;
  bool uses_gpu_ = false;
  bool records_ = false;
  bool interprets_ = false;
  bool traces_ = false;
  bool fails_on_warning_ = false;
  bool quiet_ = false;

  CompileFlags flags_;
  std::optional<Gpu> gpu_;
  driver::Options compile_options_;
  emu::Options options_;
  std::vector<std::unique_ptr<Code>> codes_;
  std::string interpreted_module_;
  interpret::Stages stages_;  ///< Of that module.
  std::vector<emu::LaunchStatistics> statistics_;
};

}  // namespace

std::unique_ptr<Command> make_run_command() { return std::make_unique<RunCommand>(); }

}  // namespace comber::cli

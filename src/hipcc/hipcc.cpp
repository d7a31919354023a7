#include "hipcc/hipcc.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "driver/compile.h"
#include "driver/statistics.h"
#include "driver/version.h"
#include "hipcc/backend_flags.h"
#include "hipcc/command_line.h"
#include "hipcc/process.h"
#include "object/code_object.h"
#include "support/file.h"

namespace comber::hipcc {
namespace {

constexpr std::string_view help =
    "clang with Comber as its back end for AMD GPUs.\n\n"
    "Usage: comber-hipcc [hipcc's and clang's options] FILE...\n"
    "       comber-clang, comber-clang++ [clang's options] FILE...\n\n"
    "comber-hipcc takes .hip, .cu and C++ files as HIP and .cl files as OpenCL, and defaults to -O3.\n"
    "  --offload-arch=CHIP  May be repeated for HIP\n"
    "  --genco              Write only the device code\n"
    "  --comber-verify      Verify every pass, and check the result's waits\n"
    "  --comber-stats       Print each kernel's registers, occupancy and size\n"
    "  --comber-optimiser=llvm\n"
    "                       Run LLVM's optimiser before Comber's\n"
    "COMBER_CLANG names the clang to use; its --help lists all other options.\n\n"
    "Examples:\n"
    "  comber-hipcc --offload-arch=gfx942 --offload-arch=gfx1100 saxpy.hip -o saxpy\n"
    "  comber-hipcc --offload-arch=gfx942 blur.cl -o blur.hsaco\n"
    "  cmake -B build -DCMAKE_CXX_COMPILER=comber-hipcc\n";

constexpr std::string_view where_to_get_rocm =
    "note: Comber brings neither HIP's headers nor the device libraries. ROCm has both. Without it, Debian's\n"
    "      libamdhip64-dev has the headers, and conda-forge's rocm-device-libs the libraries, in lib/amdgcn/bitcode.\n";

/// Names the real linker to this program in the manner of one.
constexpr std::string_view linker_flag = "--comber-linker=";

/// What `clang -###` printed.
struct Plan {
  std::vector<Words> jobs;
  std::vector<std::string_view> remarks;
  /// For -fgpu-rdc, the assembly that embeds the fat binary. The driver writes it to a file, which is gone by now.
  std::string_view embedding;
};

Plan read_plan(std::string_view text) {
  Plan plan;
  while (!text.empty()) {
    if (text.starts_with(" \"")) {
      plan.jobs.push_back(take_line_of_words(text));
      continue;
    }
    if (text.starts_with("#       HIP Object Generator")) {
      plan.embedding = text.substr(0, text.find('\n', text.find(".note.GNU-stack")));
      text.remove_prefix(plan.embedding.size());
    }
    const std::string_view line = text.substr(0, text.find('\n'));
    if (line != " (in-process)") plan.remarks.push_back(line);
    text.remove_prefix(std::min(line.size() + 1, text.size()));
  }
  return plan;
}

bool generates_gpu_code(const Words& job) {
  return has_word(job, "-cc1") && value_after(job, "-triple").starts_with("amdgcn") &&
         (has_word(job, "-emit-obj") || has_word(job, "-S"));
}

bool links_gpu_code(const Words& job) {
  return value_joined(job, "-plugin-opt=mcpu=").starts_with("gfx") || value_after(job, "-m") == "elf64_amdgpu";
}

bool is_linker_wrapper(const Words& job) { return job[0].find("clang-linker-wrapper") != std::string::npos; }

/// Whether a link has bitcode among its inputs, for which the linker would run LLVM's back end.
bool links_bitcode(const Words& job) {
  constexpr std::string_view bitcode_magic = "BC\xC0\xDE";
  bool has_bitcode = false;
  std::string_view object;
  for (size_t index = 1; index < job.size(); ++index) {
    if (job[index].starts_with('-') || job[index - 1] == "-o" || job[index - 1] == "-L" ||
        job[index - 1] == "-plugin" || ::access(job[index].c_str(), R_OK) != 0)
      continue;
    const std::string bytes = read_file(job[index]);
    if (object::is_elf(bytes)) object = job[index];
    has_bitcode |= bytes.starts_with(bitcode_magic) ||
                   (bytes.starts_with("!<arch>") && bytes.find(bitcode_magic) != std::string::npos);
  }
  if (has_bitcode && !object.empty()) fail("the object '{}' cannot be linked with bitcode; compile all alike", object);
  return has_bitcode;
}

/// Unless the user has chosen, it runs only for the flags that are passes of its own.
bool skips_llvm_optimiser(const Words& job, std::optional<bool> chosen) {
  for (const std::string_view pass : {"-fsanitize=", "-fprofile-instrument", "-fpass-plugin=", "-fenable-matrix"}) {
    const auto flag = std::ranges::find_if(job, [&](const std::string& word) { return word.starts_with(pass); });
    if (flag == job.end()) continue;
    if (chosen.value_or(false)) fail("'{}' needs --comber-optimiser=llvm", *flag);
    return false;
  }
  return chosen.value_or(true);
}

class Runner {
 public:
  Runner(const CommandLine& line, const Workshop& workshop, Reporter report)
      : line_(line), workshop_(workshop), report_(report), verbose_(has_word(line.clang, "-v")) {}

  bool run(const Plan& plan) {
    for (const std::string_view remark : plan.remarks) {
      const bool is_diagnostic =
          remark.find("warning: ") != std::string::npos || remark.find("note: ") != std::string::npos;
      if (verbose_ || is_diagnostic) fmt::print(stderr, "{}\n", remark);
    }
    return std::ranges::all_of(plan.jobs, [&](const Words& job) {
      if (generates_gpu_code(job)) return compile(job);
      for (const std::string& word : job) {
        if (word.ends_with(".mcin") && !plan.embedding.empty()) write_file(word, fmt::format("{}\n", plan.embedding));
      }
      if (is_linker_wrapper(job)) return wrap_link(job);
      return links_gpu_code(job) && links_bitcode(job) ? link(job) : execute(job);
    });
  }

 private:
  /// The new offloading driver links device code by a clang of its own, which is told that this program is the linker.
  [[nodiscard]] bool wrap_link(Words job) const {
    std::string lld;
    if (!workshop_.run({line_.clang[0], "-print-prog-name=ld.lld"}, &lld)) fail("clang cannot find ld.lld");
    const std::string self = workshop_.path("comber-ld.lld");
    std::error_code exists;
    std::filesystem::create_symlink(std::filesystem::read_symlink("/proc/self/exe"), self, exists);
    Words flags{"--ld-path=" + self, "-Xlinker", std::string(linker_flag) + lld.substr(0, lld.find('\n'))};
    if (line_.verify) flags.emplace_back("-Wl,--comber-verify");
    if (line_.statistics) flags.emplace_back("-Wl,--comber-stats");
    if (has_word(line_.clang, "-w")) flags.emplace_back("-Wl,--no-warnings");
    for (auto flag = flags.rbegin(); flag != flags.rend(); ++flag)
      job.insert(job.begin() + 1, "--device-compiler=amdgcn-amd-amdhsa=" + *flag);
    return execute(job);
  }

  /// Tells whether compilation may go on.
  [[nodiscard]] bool warn(const Words& job, Diagnostic warning) const {
    const bool is_about_frame = warning.message.starts_with("stack frame size");
    if (has_word(job, "-w") || has_word(job, "--no-warnings") ||
        (is_about_frame && has_word(job, "-Wno-frame-larger-than")))
      return true;
    const bool is_error = is_about_frame && !has_word(job, "-Wno-error=frame-larger-than") &&
                          (has_word(job, "-Werror") || has_word(job, "-Werror=frame-larger-than"));
    warning.severity = is_error ? Severity::error : Severity::warning;
    report_(warning);
    return !is_error;
  }

  [[nodiscard]] bool execute(const Words& job) const {
    if (verbose_) fmt::print(stderr, "{}\n", quote_words(job));
    return workshop_.run(job);
  }

  [[nodiscard]] bool compile(Words job) const {
    const driver::Options options = options_of_compilation(job);
    *std::ranges::find(job, has_word(job, "-S") ? "-S" : "-emit-obj") = "-emit-llvm-bc";
    if (options.passes.level != 0 && skips_llvm_optimiser(job, line_.skips_llvm_optimiser))
      job.insert(std::ranges::find(job, "-cc1") + 1, "-disable-llvm-passes");
    return finish(job, job.back(), options);
  }

  /// For -fgpu-rdc and -flto: the linker joins and optimises the modules, and stops before its back end.
  [[nodiscard]] bool link(Words job) const {
    const driver::Options options = options_of_link(job);
    if (has_word(job, "-plugin-opt=thinlto")) fail("-flto=thin is not supported for GPU code; use -flto=full");
    job.insert(job.end(), {"--lto-partitions=1", "--lto-emit-llvm"});
    return finish(job, "<linked device code>", options);
  }

  /// The device libraries choose their chip's instructions by branching on constants, which -O0 leaves in. The
  /// optimiser removes those branches, and keeps away from the user's functions, which are marked `optnone`.
  [[nodiscard]] bool prune_libraries(const Words& job, const std::string& bitcode) const {
    return execute({job[0], "-cc1", "-triple", std::string(value_after(job, "-triple")), "-target-cpu",
                    std::string(value_after(job, "-target-cpu")), "-O1", "-emit-llvm-bc", "-x", "ir", bitcode, "-o",
                    bitcode});
  }

  /// Runs a job that now writes bitcode, and compiles that to the job's own output.
  [[nodiscard]] bool finish(Words job, const std::string& name, driver::Options options) const {
    const auto flag = std::ranges::find(job, "-o");
    if (job.end() - flag < 2) fail("clang's command for '{}' names no output", name);
    const std::string output = std::exchange(flag[1], workshop_.path("device.bc"));
    require_different_files(name, output);
    if (!execute(job)) return false;
    if (options.passes.level == 0 && has_word(job, "-mlink-builtin-bitcode") && !prune_libraries(job, flag[1]))
      return false;
    options.passes.verify = line_.verify;
    const driver::Result result = driver::compile(read_file(flag[1]), name, options);
    if (verbose_) fmt::print(stderr, "Comber {} compiled {} for {}\n", driver::version(), name, result.target);
    std::vector<Diagnostic> warnings = result.warnings;
    // Many files of a program are for the host alone.
    std::erase_if(warnings, [](const Diagnostic& warning) { return warning.message.ends_with("has no kernel"); });
    for (std::string& message : ignored_flags(job, has_word(job, "-disable-llvm-passes")))
      warnings.push_back({.file = name, .message = std::move(message)});
    if (!std::ranges::all_of(warnings, [&](const Diagnostic& warning) { return warn(job, warning); })) return false;
    fmt::print(stderr, "{}", resource_remarks(job, name, result.kernels));
    if (line_.statistics)
      fmt::print(stderr, "{} for {}:\n{}", name, result.target, driver::statistics_table(result.kernels));
    write_file(output, result.output);
    return true;
  }

  const CommandLine& line_;
  const Workshop& workshop_;
  Reporter report_;
  bool verbose_;
};

bool wrap(const CommandLine& line, Reporter report) {
  const Workshop workshop;
  if (has_word(line.clang, "--version")) {
    const bool succeeded = workshop.run(line.clang);
    fmt::print("Back end for AMD GPUs: Comber {}\n", driver::version());
    return succeeded;
  }
  if (has_word(line.clang, "-###")) return workshop.run(line.clang);
  Words query = line.clang;
  query.insert(query.begin() + 1, {"-###", "--start-no-unused-arguments", "-fhip-dump-offload-linker-script",
                                   "--end-no-unused-arguments"});
  std::string text;
  const bool understood = workshop.run(query, &text);
  const Plan plan = read_plan(text);
  if (!understood) {
    for (const std::string_view remark : plan.remarks) {
      if (remark.find("error: ") != std::string::npos) fmt::print(stderr, "{}\n", remark);
    }
    if (text.find("cannot find ROCm device library") != std::string::npos ||
        text.find("cannot find HIP") != std::string::npos)
      fmt::print(stderr, "{}", where_to_get_rocm);
    return false;
  }
  const auto needs_comber = [](const Words& job) {
    return generates_gpu_code(job) || links_gpu_code(job) || is_linker_wrapper(job);
  };
  if (std::ranges::none_of(plan.jobs, needs_comber)) return workshop.run(line.clang);
  return Runner(line, workshop, report).run(plan);
}

bool link_device_code(CommandLine line, Reporter report) {
  const Workshop workshop;
  Words job = std::exchange(line.clang, {});
  const std::string lld(value_joined(job, linker_flag));
  if (lld.empty()) fail("only comber-clang runs this linker");
  std::erase_if(job, [](const std::string& word) { return word.starts_with(linker_flag); });
  job.insert(job.begin(), lld);
  return Runner(line, workshop, report).run({.jobs = {job}});
}

}  // namespace

std::optional<Manner> manner_of(std::string_view program) {
  if (program.ends_with("comber-ld.lld")) return Manner::linker;
  if (program.ends_with("hipcc")) return Manner::hipcc;
  if (program.ends_with("clang")) return Manner::clang;
  if (program.ends_with("clang++")) return Manner::clang_cxx;
  return {};
}

bool run(Manner manner, std::span<const std::string> arguments, Reporter report) {
  if (arguments.size() == 1 && (arguments[0] == "--help" || arguments[0] == "-h")) {
    fmt::print("{}", help);
    return true;
  }
  try {
    if (manner == Manner::linker) return link_device_code(translate(manner, arguments), report);
    return wrap(translate(manner, arguments), report);
  } catch (Error& error) {
    if (error.diagnostic.file.empty())
      error.diagnostic.file = manner == Manner::hipcc ? "comber-hipcc" : "comber-clang";
    throw;
  }
}

}  // namespace comber::hipcc

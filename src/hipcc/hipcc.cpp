#include "hipcc/hipcc.h"

#include <unistd.h>

#include <algorithm>

#include "driver/compile.h"
#include "driver/statistics.h"
#include "driver/version.h"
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
    "  --comber-optimiser=comber\n"
    "                       Skip LLVM's optimiser, which is the default, llvm\n"
    "COMBER_CLANG names the clang to use; its --help lists all other options.\n\n"
    "Examples:\n"
    "  comber-hipcc --offload-arch=gfx942 --offload-arch=gfx1100 saxpy.hip -o saxpy\n"
    "  comber-hipcc --offload-arch=gfx942 blur.cl -o blur.hsaco\n"
    "  cmake -B build -DCMAKE_CXX_COMPILER=comber-hipcc\n";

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
        ::access(job[index].c_str(), R_OK) != 0)
      continue;
    const std::string bytes = read_file(job[index]);
    if (object::is_elf(bytes)) object = job[index];
    has_bitcode |= bytes.starts_with(bitcode_magic) ||
                   (bytes.starts_with("!<arch>") && bytes.find(bitcode_magic) != std::string::npos);
  }
  if (has_bitcode && !object.empty()) fail("the object '{}' cannot be linked with bitcode; compile all alike", object);
  return has_bitcode;
}

uint8_t level_of(std::string_view flag) {
  return flag.empty() || flag == "0" ? 0 : flag == "1" ? 1 : flag == "2" ? 2 : 3;
}

void skip_llvm_optimiser(Words& job) {
  for (const std::string_view pass : {"-fsanitize=", "-fprofile-instrument", "-fpass-plugin="}) {
    const auto flag = std::ranges::find_if(job, [&](const std::string& word) { return word.starts_with(pass); });
    if (flag != job.end()) fail("'{}' needs --comber-optimiser=llvm", *flag);
  }
  job.insert(std::ranges::find(job, "-cc1") + 1, "-disable-llvm-passes");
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
      return links_gpu_code(job) && links_bitcode(job) ? link(job) : execute(job);
    });
  }

 private:
  [[nodiscard]] bool execute(const Words& job) const {
    if (verbose_) fmt::print(stderr, "{}\n", quote_words(job));
    return workshop_.run(job);
  }

  [[nodiscard]] bool compile(Words job) const {
    driver::Options options{.cpu = std::string(value_after(job, "-target-cpu")),
                            .file_type = has_word(job, "-S") ? driver::FileType::assembly : driver::FileType::object};
    for (size_t index = 1; index < job.size(); ++index) {
      if (job[index - 1] == "-target-feature")
        options.attributes += (options.attributes.empty() ? "" : ",") + job[index];
    }
    options.whole_program = has_word(job, "-amdgpu-internalize-symbols");
    options.passes.level = level_of(value_joined(job, "-O"));
    if (value_joined(job, "-ffp-contract=") == "fast") options.passes.fp_contract = FpContract::fast;
    *std::ranges::find(job, has_word(job, "-S") ? "-S" : "-emit-obj") = "-emit-llvm-bc";
    if (line_.skips_llvm_optimiser && options.passes.level != 0) skip_llvm_optimiser(job);
    return finish(job, job.back(), options);
  }

  /// For -fgpu-rdc and -flto: the linker joins and optimises the modules, and stops before its back end.
  [[nodiscard]] bool link(Words job) const {
    driver::Options options{.cpu = std::string(value_joined(job, "-plugin-opt=mcpu=")),
                            .attributes = std::string(value_joined(job, "-plugin-opt=-mattr="))};
    options.whole_program = true;
    if (const std::string_view level = value_joined(job, "-plugin-opt=O"); !level.empty())
      options.passes.level = level_of(level);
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
    for (const Diagnostic& warning : result.warnings) {
      // Many files of a program are for the host alone.
      if (!warning.message.ends_with("has no kernel")) report_(warning);
    }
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
    return false;
  }
  if (std::ranges::any_of(plan.jobs, is_linker_wrapper))
    fail("the new offloading driver, which OpenMP needs, is not supported: it would use LLVM's back end");
  if (std::ranges::none_of(plan.jobs, [](const Words& job) { return generates_gpu_code(job) || links_gpu_code(job); }))
    return workshop.run(line.clang);
  return Runner(line, workshop, report).run(plan);
}

}  // namespace

std::optional<Manner> manner_of(std::string_view program) {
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
    return wrap(translate(manner, arguments), report);
  } catch (Error& error) {
    if (error.diagnostic.file.empty())
      error.diagnostic.file = manner == Manner::hipcc ? "comber-hipcc" : "comber-clang";
    throw;
  }
}

}  // namespace comber::hipcc

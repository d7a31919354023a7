#include "hipcc/backend_flags.h"

#include <llvm/ADT/StringRef.h>
#include <llvm/Support/Regex.h>

#include <algorithm>
#include <array>
#include <charconv>

namespace comber::hipcc {
namespace {

constexpr std::string_view preload_flag = "amdgpu-kernarg-preload-count=";

uint8_t level_of(std::string_view flag) {
  return flag.empty() || flag == "0" ? 0 : flag == "1" ? 1 : flag == "2" ? 2 : 3;
}

/// LLVM's own flags, without their dashes.
std::vector<std::string_view> llvm_flags(const Words& job) {
  constexpr std::string_view for_linker = "-plugin-opt=-";
  std::vector<std::string_view> flags;
  for (size_t index = 1; index < job.size(); ++index) {
    std::string_view flag = job[index];
    if (job[index - 1] != "-mllvm" && !flag.starts_with(for_linker)) continue;
    if (flag.starts_with(for_linker)) flag.remove_prefix(for_linker.size());
    flags.push_back(flag.substr(std::min(flag.find_first_not_of('-'), flag.size())));
  }
  return flags;
}

uint32_t preloaded_arguments(const Words& job) {
  uint32_t count = 0;
  for (const std::string_view flag : llvm_flags(job)) {
    if (flag.starts_with(preload_flag)) std::from_chars(flag.begin() + preload_flag.size(), flag.end(), count);
  }
  return count;
}

bool starts_with_any(std::string_view flag, std::initializer_list<std::string_view> starts) {
  return std::ranges::any_of(starts, [&](std::string_view start) { return flag.starts_with(start); });
}

}  // namespace

driver::Options options_of_compilation(const Words& job) {
  driver::Options options{.cpu = std::string(value_after(job, "-target-cpu")),
                          .file_type = has_word(job, "-S") ? driver::FileType::assembly : driver::FileType::object,
                          .whole_program = has_word(job, "-amdgpu-internalize-symbols"),
                          .preloaded_arguments = preloaded_arguments(job)};
  for (size_t index = 1; index < job.size(); ++index) {
    if (job[index - 1] == "-target-feature") options.attributes += (options.attributes.empty() ? "" : ",") + job[index];
  }
  options.passes.level = level_of(value_joined(job, "-O"));
  if (value_joined(job, "-ffp-contract=") == "fast") options.passes.fp_contract = FpContract::fast;
  return options;
}

driver::Options options_of_link(const Words& job) {
  driver::Options options{.cpu = std::string(value_joined(job, "-plugin-opt=mcpu=")),
                          .attributes = std::string(value_joined(job, "-plugin-opt=-mattr=")),
                          .whole_program = true,
                          .preloaded_arguments = preloaded_arguments(job)};
  if (const std::string_view level = value_joined(job, "-plugin-opt=O"); !level.empty())
    options.passes.level = level_of(level);
  return options;
}

std::vector<std::string> ignored_flags(const Words& job, bool skips_llvm_optimiser) {
  std::vector<std::string> messages;
  for (const std::string_view flag : llvm_flags(job)) {
    // The last two are on every command line that AMD's hipcc used to make, and ask for what Comber does anyway.
    if (starts_with_any(flag, {preload_flag, "amdgpu-internalize-symbols", "mattr=", "amdhsa-code-object-version",
                               "amdgpu-early-inline-all", "amdgpu-function-calls"}))
      continue;
    if (skips_llvm_optimiser) {
      messages.push_back(fmt::format("'-mllvm -{}' has no effect, since no part of LLVM optimises this code", flag));
    } else if (!starts_with_any(
                   flag, {"inline", "unroll", "amdgpu-unroll", "amdgpu-inline", "instcombine", "slp", "vectorize",
                          "licm", "simplifycfg", "pgo", "profile", "instrprof", "openmp", "print"})) {
      messages.push_back(fmt::format("'-mllvm -{}' reaches LLVM's optimiser, but not Comber's back end", flag));
    }
  }
  constexpr std::array<std::array<std::string_view, 2>, 9> unsupported{
      {{"-split-dwarf-file", "-gsplit-dwarf"},
       {"-stack-usage-file", "-fstack-usage"},
       {"-function-alignment", "-falign-functions"},
       {"-record-command-line", "-frecord-command-line"},
       {"-fno-zero-initialized-in-bss", "-fno-zero-initialized-in-bss"},
       {"-ffunction-sections", "-ffunction-sections"},
       {"-fdata-sections", "-fdata-sections"},
       {"-fstack-size-section", "-fstack-size-section"},
       {"-fbasic-block-address-map", "-fbasic-block-address-map"}}};
  for (const auto& [inner, flag] : unsupported) {
    if (has_word(job, inner)) messages.push_back(fmt::format("'{}' has no effect on GPU code", flag));
  }
  if (has_word(job, "-mframe-pointer=all") && level_of(value_joined(job, "-O")) != 0)  // It is the default at -O0.
    messages.emplace_back("'-fno-omit-frame-pointer' has no effect on GPU code");
  return messages;
}

std::string resource_remarks(const Words& job, std::string_view file,
                             std::span<const driver::KernelStatistics> kernels) {
  std::string_view pattern = has_word(job, "-Rpass-analysis") ? ".*" : value_joined(job, "-Rpass-analysis=");
  if (pattern.empty()) pattern = value_joined(job, "-plugin-opt=-pass-remarks-analysis=");
  std::string text;
  if (pattern.empty() || !llvm::Regex(pattern).match("kernel-resource-usage")) return text;
  const auto add = [&](std::string_view what, const auto& value) {
    text += fmt::format("{}:1:1: remark: {}: {} [-Rpass-analysis=kernel-resource-usage]\n", file, what, value);
  };
  for (const driver::KernelStatistics& kernel : kernels) {
    add("Function Name", kernel.name);
    add("    TotalSGPRs", kernel.sgprs);
    add("    VGPRs", kernel.vgprs);
    add("    AGPRs", kernel.agprs);
    add("    ScratchSize [bytes/lane]", kernel.scratch_bytes);
    add("    Dynamic Stack", kernel.dynamic_stack ? "True" : "False");
    add("    Occupancy [waves/SIMD]", kernel.waves);
    add("    SGPRs Spill", kernel.spilled_sgprs);
    add("    VGPRs Spill", kernel.spilled_vgprs);
    add("    LDS Size [bytes/block]", kernel.lds_bytes);
  }
  return text;
}

}  // namespace comber::hipcc

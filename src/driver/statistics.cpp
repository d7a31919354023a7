#include "driver/statistics.h"

#include <algorithm>
#include <tuple>

#include "emit/module.h"

namespace comber::driver {
namespace {

void find_occupancy(const isa::Target& target, const FunctionInfo& info, const emit::FinishedFunction& function,
                    KernelStatistics& kernel) {
  const mir::Resources& total = function.total;
  const std::pair<unsigned, const char*> bounds[] = {
      {target.processor->max_waves_per_simd, "chip"},
      {target.waves_for_registers(std::max<unsigned>(total.vgprs, 1), total.agprs, 1), "vgprs"},
      {target.waves_for_registers(1, 0, kernel.sgprs), "sgprs"},
      {kernel.lds_bytes == 0 ? ~0U : target.waves_for_lds(kernel.lds_bytes, info.max_group_size), "lds"},
  };
  std::tie(kernel.waves, kernel.limit) =
      *std::ranges::min_element(bounds, {}, &std::pair<unsigned, const char*>::first);
}

}  // namespace

std::vector<KernelStatistics> kernel_statistics(const emit::FinishedModule& module) {
  std::vector<KernelStatistics> kernels;
  for (size_t index = 0; index < module.functions.size(); ++index) {
    const emit::FinishedFunction& function = module.functions[index];
    const FunctionInfo& info = module.program.functions[index];
    if (!function.descriptor) continue;
    kernels.push_back({.name = module.program.symbols[info.symbol].name,
                       .vgprs = function.total.vgprs,
                       .agprs = function.total.agprs,
                       .sgprs = object::total_sgprs(module.target, *function.descriptor),
                       .lds_bytes = info.kernel.lds_bytes,
                       .scratch_bytes = function.total.frame_bytes,
                       .spilled_vgprs = function.total.spilled_vgprs,
                       .spilled_sgprs = function.total.spilled_sgprs,
                       .code_bytes = static_cast<uint32_t>(4 * function.own.code.size()),
                       .instructions = function.own.counts.all,
                       .waits = function.own.counts.waits,
                       .nops = function.own.counts.nops});
    find_occupancy(module.target, info, function, kernels.back());
  }
  return kernels;
}

std::string statistics_table(std::span<const KernelStatistics> kernels) {
  constexpr std::string_view row = "{:>5} {:>5} {:>5} {:>6} {:>7} {:>6} {:>5} {:<5} {:>12} {:>5} {:>5} {:>7}  {}\n";
  std::string text = fmt::format(row, "vgprs", "agprs", "sgprs", "lds", "scratch", "spills", "waves", "limit",
                                 "instructions", "waits", "nops", "bytes", "kernel");
  for (const KernelStatistics& kernel : kernels) {
    text += fmt::format(row, kernel.vgprs, kernel.agprs, kernel.sgprs, kernel.lds_bytes, kernel.scratch_bytes,
                        kernel.spilled_vgprs + kernel.spilled_sgprs, kernel.waves, kernel.limit, kernel.instructions,
                        kernel.waits, kernel.nops, kernel.code_bytes, kernel.name);
  }
  return text;
}

}  // namespace comber::driver

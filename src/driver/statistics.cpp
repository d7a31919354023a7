#include "driver/statistics.h"

#include "emit/kernel.h"
#include "emit/module.h"
#include "emit/shaders.h"
#include "object/source_places.h"

namespace comber::driver {

std::vector<KernelStatistics> kernel_statistics(const emit::FinishedModule& module) {
  std::vector<KernelStatistics> kernels;
  for (size_t index = 0; index < module.functions.size(); ++index) {
    const emit::FinishedFunction& function = module.functions[index];
    const FunctionInfo& info = module.program.functions[index];
    if (info.kind == FunctionKind::callable) continue;
    const unsigned sgprs = function.descriptor ? object::total_sgprs(module.target, *function.descriptor)
                                               : emit::shader_usage(module, index).sgprs;
    const unsigned reserved = function.descriptor ? function.descriptor->next_free_vgpr : 1;
    const emit::Occupancy occupancy = emit::find_occupancy(module.target, info, function.total, reserved, sgprs);
    kernels.push_back({.name = module.program.symbols[info.symbol].name,
                       .vgprs = function.total.vgprs,
                       .agprs = function.total.agprs,
                       .sgprs = sgprs,
                       .lds_bytes = info.kernel.lds_bytes,
                       .scratch_bytes = function.total.frame_bytes,
                       .dynamic_stack = function.total.dynamic_stack,
                       .spilled_vgprs = function.total.spilled_vgprs,
                       .spilled_sgprs = function.total.spilled_sgprs,
                       .waves = occupancy.waves,
                       .limit = occupancy.limit,
                       .code_bytes = static_cast<uint32_t>(4 * function.own.code.size()),
                       .instructions = function.own.counts.all,
                       .waits = function.own.counts.waits,
                       .nops = function.own.counts.nops});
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
                        kernel.waits, kernel.nops, kernel.code_bytes, object::demangle(kernel.name));
  }
  return text;
}

}  // namespace comber::driver

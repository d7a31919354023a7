#pragma once

#include <span>
#include <string>
#include <vector>

#include "driver/compile.h"

namespace comber::emit {
struct FinishedModule;
}

namespace comber::driver {

std::vector<KernelStatistics> kernel_statistics(const emit::FinishedModule& module);

std::string statistics_table(std::span<const KernelStatistics> kernels);
/// `{"target": ..., "kernels": [{"name": ..., "vgprs": ...}]}`, with the names of KernelStatistics.
std::string statistics_json(const Result& result);

}  // namespace comber::driver

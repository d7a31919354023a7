#pragma once

#include <span>
#include <string>
#include <vector>

#include "driver/compile.h"
#include "hipcc/words.h"

// What the flags of one of clang's commands ask of a back end.
namespace comber::hipcc {

/// For a `clang -cc1` that generates GPU code.
driver::Options options_of_compilation(const Words& job);
/// For an lld that links bitcode.
driver::Options options_of_link(const Words& job);

/// A message for each flag of either command that Comber does not obey.
std::vector<std::string> ignored_flags(const Words& job, bool skips_llvm_optimiser);

/// The remarks of `-Rpass-analysis=kernel-resource-usage`, in clang's words; empty if the command asks for none.
std::string resource_remarks(const Words& job, std::string_view file,
                             std::span<const driver::KernelStatistics> kernels);

}  // namespace comber::hipcc

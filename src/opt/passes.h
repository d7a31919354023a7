#pragma once

#include <span>

#include "ir/pass.h"

namespace comber::opt {

/// The passes that follow import.
std::span<const ir::ModulePass> module_passes();

/// The passes between those and `shape`. They may add and remove blocks.
std::span<const ir::Pass> early_passes();

/// The passes between `uniformity` and selection. They keep the shape of control flow, and Flag::divergent true.
std::span<const ir::Pass> late_passes();

}  // namespace comber::opt

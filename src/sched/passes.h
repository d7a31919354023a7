#pragma once

#include <span>

#include "mir/function.h"

namespace comber::sched {

/// Scheduling of machine SSA, before allocation.
std::span<const mir::Pass> early_passes();
/// Scheduling of physical registers, after allocation.
std::span<const mir::Pass> late_passes();

}  // namespace comber::sched

#pragma once

#include <span>

#include "mir/function.h"

namespace comber::regalloc {

/// allocate-vgprs: on the lanes' graph, before `linearise`.
std::span<const mir::Pass> vector_passes();

/// allocate-sgprs, frame and shrink: on the wave's graph.
std::span<const mir::Pass> scalar_passes();

}  // namespace comber::regalloc

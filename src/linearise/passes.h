#pragma once

#include <span>

namespace comber::mir {
struct Pass;
}

namespace comber::linearise {

/// `linearise`: from the lanes' graph to the wave's.
std::span<const mir::Pass> passes();

/// `tidy-branches`, for use once all registers are physical.
std::span<const mir::Pass> cleanup_passes();

}  // namespace comber::linearise

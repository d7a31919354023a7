#pragma once

#include <span>

#include "mir/function.h"

namespace comber::sync {

/// The passes that make final code safe: memory model, mode, waits and hazards. Nothing is reordered afterwards.
std::span<const mir::Pass> passes();

}  // namespace comber::sync

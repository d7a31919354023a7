#pragma once

#include <span>

#include "ir/pass.h"

namespace comber::flow {

/// `shape`, then `uniformity`. Afterwards the function has the shape of control flow that docs/architecture.md gives.
std::span<const ir::Pass> shape_passes();

}  // namespace comber::flow

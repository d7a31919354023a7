#pragma once

#include <span>

#include "ir/pass.h"

namespace comber::flow {

/// `shape`, then `uniformity`. docs/internals/architecture.md gives the shape of control flow that they leave.
std::span<const ir::Pass> shape_passes();

}  // namespace comber::flow

#pragma once

#include <span>

#include "ir/cfg.h"
#include "opt/pressure.h"

namespace comber::opt {

/// Computes once, in their common dominator, what nearby blocks of one loop each compute for themselves. It keeps each
/// block's entry in `peaks` up to date and within `limit`.
void share_across_blocks(ir::Function& function, const ir::DominatorTree& tree, const Pressure& pressure,
                         std::span<Registers> peaks, Registers limit);

}  // namespace comber::opt

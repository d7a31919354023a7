#pragma once

#include <vector>

#include "mir/function.h"

namespace comber::mir {

/// For each block, the first of the unbroken run of blocks before it that all reach it by forward edges; itself if
/// there is none. A value that is defined in the run and live into the block is live all the way, so a search for where
/// it is live may stop there. Linear.
std::vector<BlockId> find_reaching_runs(const Function& function);

}  // namespace comber::mir

#pragma once

#include "ir/cfg.h"
#include "opt/pressure.h"

namespace comber::opt {

/// Moves instructions towards their users, never into a loop. A move that keeps more registers alive draws on
/// `room`, the spare VGPRs of each block, and is made only to get behind a guard, or to let further loads start before
/// the wave waits for one. With no `room` there are no such moves.
void sink_to_users(ir::Function& function, const ir::DominatorTree& tree, const Pressure& pressure,
                   std::span<int> room);

}  // namespace comber::opt

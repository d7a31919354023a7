#pragma once

#include "ir/cfg.h"
#include "opt/pressure.h"

namespace comber::opt {

/// Moves instructions towards their users, never into a loop. A move that keeps more registers alive draws on
/// `spare_vgprs`, and is made only to get behind a guard or away from a load.
void sink_to_users(ir::Function& function, const ir::DominatorTree& tree, const Pressure& pressure, int spare_vgprs);

}  // namespace comber::opt

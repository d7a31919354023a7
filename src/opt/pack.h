#pragma once

#include "ir/pass.h"

namespace comber::opt {

/// Does two like operations on halves, or on floats, as one packed operation. It takes only unoptimised functions.
/// Where floats have no packed form but can be issued in pairs, it only puts them side by side.
///
/// Method    Superword-level parallelism (Larsen and Amarasinghe, 2000). It starts at two halves that are packed, or at
///           neighbouring floats that are stored, and pairs their operands in turn, through phis and through steps that
///           have no packed form. A connected group is packed if it saves more than it costs to gather its inputs and
///           to hand out its halves.
/// Cost      Nearly linear.
void pack_pairs(ir::Function& function, const ir::PassContext& context);

}  // namespace comber::opt

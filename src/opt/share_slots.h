#pragma once

#include "ir/function.h"

namespace comber::opt {

/// Merges stack slots that are never alive together. The lifetime markers are untrue afterwards, and must go.
///
/// Ensures   merged slots are one slot and one object; the others that it stands for have size zero.
/// Method    Forward data flow finds the slots that may be alive. Two clash if one starts while the other may be.
///           Largest first, each joins the first group that it does not clash with. The 2,048 largest take
///           part, in batches of 64.
/// Cost      Linear, and a sweep of the blocks for each level of loops.
void share_slots(ir::Function& function);

}  // namespace comber::opt

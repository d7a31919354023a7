#pragma once

#include "mir/function.h"

namespace comber::sched {

/// Numbers values and lays out operands in the order of the instructions. After a long block has been shuffled, later
/// passes would otherwise miss the cache at every step. Linear.
void renumber_in_order(mir::Function& function);

}  // namespace comber::sched

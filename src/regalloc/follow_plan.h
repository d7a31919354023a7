#pragma once

#include "regalloc/plan.h"
#include "regalloc/spill_memory.h"

namespace comber::regalloc {

/// Puts every value in its web's home, which needs no record of what the registers hold.
///
/// Requires  a plan in which no bundle is homeless.
/// Returns false, with the blocks unchanged, if a copy finds no temporary or an accumulator half overlaps its result.
bool follow_plan(mir::Function& function, const LiveRanges& live, const RegisterFile& file, const Bundles& bundles,
                 const Plan& plan, SpillMemory& memory);

}  // namespace comber::regalloc

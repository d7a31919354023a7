#pragma once

#include "ir/pass.h"

namespace comber::opt {

/// Joins neighbouring loads, and neighbouring stores, into accesses of up to 16 bytes; 64 for scalar loads.
///
/// Requires  `address` has run, so that neighbours have equal arguments and differ in Memory::offset.
/// Method    Sorts each block's plain accesses. Loads move up to the first of their run and stores down to the last,
///           if nothing on the way may alias or order them.
/// Cost      n log n in a block's accesses; a run spans a bounded number of others.
void merge_accesses(ir::Function& function, const ir::PassContext& context);

}  // namespace comber::opt

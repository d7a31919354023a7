#pragma once

#include "ir/pass.h"

namespace comber::opt {

/// Gives each access the cheapest address that its instruction can take, and records what is known about it.
///
/// Requires  uniformity.
/// Ensures   constants are in Memory::offset where the chip allows; a global address is a uniform base and a lane
///           offset where that provably fits in 32 bits; MemoryAccess::base, displacement, alignment and LDS ranges are
///           set; uniform loads that nothing can have clobbered are invariant, and whole dwords.
/// Method    Addresses are flattened to sums. Those with equal terms form a group, whose first member computes an
///           anchor that the others reach by their offsets, so the sums are never rebuilt in another order. See
///           `Anchors` for when one may serve another access.
/// Cost      Linear; flattening looks at a bounded number of instructions.
void lower_addresses(ir::Function& function, const ir::PassContext& context);

}  // namespace comber::opt

#pragma once

#include <vector>

#include "regalloc/registers.h"

namespace comber::regalloc {

/// A register or a spill slot that lanes need at the start of a block, and that an unmasked write may change while
/// they wait there.
struct Endangered {
  Location location;
  mir::BlockId block;
};

/// Requires  vector registers allocated, on the lanes' graph.
/// Ensures   they are sorted by location. Registers that the file reserves are their user's affair, and left out.
/// Cost      For each location that such a write changes, a walk over the blocks in which it is live.
std::vector<Endangered> find_endangered(const mir::Function& function, const RegisterFile& file);

/// Has lanes copy each location away before they wait, and back afterwards: to a VGPR below `vgpr_limit` that the
/// function does not use, or else to a new spill slot. It needs no free register, so it cannot fail.
void save_waiting_values(mir::Function& function, const RegisterFile& file, std::span<const Endangered> endangered,
                         uint32_t vgpr_limit);

}  // namespace comber::regalloc

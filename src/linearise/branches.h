#pragma once

#include <cstdint>

#include "mir/function.h"

namespace comber::linearise {

/// Where the wave goes from a block: to `taken` if `condition`, an s_cbranch opcode, holds, and else to `otherwise`.
struct Branches {
  isa::Opcode condition{};
  mir::BlockId taken = mir::no_block;
  mir::BlockId otherwise = mir::no_block;
  uint32_t location = 0;
};

/// Appends the fewest branches that do this to block number `id`, and sets its successors, a branch's target first.
void write_branches(mir::Function& function, mir::Block& block, mir::BlockId id, Branches branches);

}  // namespace comber::linearise

#pragma once

#include <cstdint>
#include <vector>

#include "regalloc/ranges.h"

// Liveness on the lanes' graph lets two sides of a divergent branch share a register, since each writes only its own
// lanes. An *unmasked* write breaks that: it also changes lanes that wait at the start of another block.
namespace comber::regalloc {

/// Lists the indices of a block's unmasked writes, on either graph: instructions that ignore exec, whole-wave regions,
/// and everything from the first to the last statement of inline assembly that writes exec.
void list_unmasked_writes(const mir::Function& function, const mir::Block& block, std::vector<uint32_t>& indices);

/// A block that has unmasked writes, and may run while other lanes wait.
struct UnmaskedBlock {
  mir::BlockId block;
  std::vector<uint32_t> writes;
  std::vector<mir::BlockId> waiting;  ///< Where those lanes may be.
};

/// Requires  the lanes' graph.
/// Method    The wave always runs the first block that has lanes, so the others follow from a forward data flow.
/// Cost      One scan of the partial blocks. If that finds a write, a few sweeps over sets as large as the nesting.
std::vector<UnmaskedBlock> find_unmasked_blocks(const mir::Function& function);

/// What a value or a register does in inactive lanes. A bit stands for an UnmaskedBlock, or for several if there are
/// more than 64.
struct InactiveUse {
  uint64_t overwrites = 0;
  uint64_t waits = 0;

  [[nodiscard]] bool any() const { return (overwrites | waits) != 0; }
  [[nodiscard]] bool conflicts(const InactiveUse& other) const {
    return ((overwrites & other.waits) | (waits & other.overwrites)) != 0;
  }
  void add(const InactiveUse& other) {
    overwrites |= other.overwrites;
    waits |= other.waits;
  }
};

/// Interference that live ranges do not show. Both are empty if no lane waits during an unmasked write.
struct InactiveUses {
  std::vector<InactiveUse> values;
  std::vector<InactiveUse> named_registers;
};

InactiveUses find_inactive_uses(const mir::Function& function, const LiveRanges& live);

}  // namespace comber::regalloc

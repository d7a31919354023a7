#pragma once

#include <llvm/ADT/SmallVector.h>

#include <cstdint>

namespace comber {

/// The predecessors or successors of a block. Up to two lie in the block itself, so they move when blocks are added.
using Edges = llvm::SmallVector<uint32_t, 2>;

}  // namespace comber

#pragma once

#include <llvm/ADT/SmallVector.h>

#include <cstdint>

namespace comber {

/// The predecessors or successors of a block. Up to two lie in the block itself, so they move when blocks are added.
struct Edges : llvm::SmallVector<uint32_t, 2> {
  using SmallVector::SmallVector;
  using SmallVector::operator=;
  Edges() = default;
  Edges(const Edges&) = default;
  Edges& operator=(const Edges&) = default;
  // Without `noexcept`, a growing vector of blocks would copy their instructions.
  Edges(Edges&&) noexcept = default;
  Edges& operator=(Edges&&) noexcept = default;
  ~Edges() = default;
};

}  // namespace comber

#pragma once

#include <cstdint>

namespace comber::mir {
struct Function;
}

namespace comber::sync {

/// What the pass looked at, so that a test can tell if it skipped an instruction.
struct MemoryModelCounts {
  uint32_t atomics = 0;
  uint32_t other_accesses = 0;
  uint32_t fences = 0;
  uint32_t barriers = 0;
};

/// Gives atomic, volatile and nontemporal accesses their cache bits, and expands orderings, fences and barriers.
///
/// Requires  final instruction order.
/// Ensures   no barrier pseudo is left, and a fence pseudo only names a Drain for `waits`.
/// Method    An instruction is judged by its memory operands alone, never by its opcode. The chip's CachePolicy gives
///           the bits, write-backs and invalidations for each reach of a scope.
/// Cost      Linear.
MemoryModelCounts apply_memory_model(mir::Function& function);

}  // namespace comber::sync

#pragma once

#include <cstdint>

#include "support/flags.h"

namespace comber::sync {

/// Kinds of operation that must have finished. `memory-model` leaves these as the constant source of a Pseudo::fence,
/// and `waits` turns that into a wait if any such operation may be in flight.
enum class Drain : uint8_t {
  none = 0,
  loads = 1 << 0,   ///< Vector loads, atomics that return, and cache invalidations.
  stores = 1 << 1,  ///< Vector stores, other atomics, and write-backs.
  lds = 1 << 2,     ///< LDS and GDS instructions.
  lds_writes = 1 << 3,
  transfers = 1 << 4,     ///< Loads to LDS, but for asynchronous ones, and scalar loads of memory that may change.
  translations = 1 << 5,  ///< Address translation, which may replay an instruction.
};
COMBER_FLAGS(Drain)

}  // namespace comber::sync

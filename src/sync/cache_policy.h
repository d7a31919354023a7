#pragma once

#include <array>
#include <cstdint>

#include "isa/instruction.h"
#include "isa/target.h"
#include "program/memory_access.h"

namespace comber::sync {

/// A cache instruction; `invalid` for none.
struct CacheOperation {
  isa::Opcode opcode{};
  uint8_t bits = 0;
};

/// What makes vector memory coherent among the waves of one scope.
struct Coherence {
  uint8_t load_bits = 0;
  uint8_t store_bits = 0;
  uint8_t update_bits = 0;     ///< For read-modify-writes.
  bool release_waits = false;  ///< Other waves of the scope may see this wave's operations out of order.
  bool acquire_waits = false;
  CacheOperation write_back;
  std::array<CacheOperation, 2> invalidate;
};

struct CachePolicy {
  Coherence compute_unit;     ///< A workgroup in CU mode.
  Coherence split_workgroup;  ///< One that may span compute units: in WGP mode, or with tgsplit.
  Coherence cluster;
  Coherence agent;
  Coherence system;
  uint8_t volatile_load = 0;
  uint8_t volatile_store = 0;
  uint8_t nontemporal_load = 0;
  uint8_t nontemporal_store = 0;
};

const CachePolicy& cache_policy(const isa::Target& target);
/// Scopes inside one wave need nothing.
const Coherence& coherence(const isa::Target& target, Scope scope);

}  // namespace comber::sync

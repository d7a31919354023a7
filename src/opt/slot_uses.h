#pragma once

#include <cstdint>
#include <vector>

#include "ir/function.h"

namespace comber::opt {

/// What a function does with the addresses of its stack slots.
struct SlotUses {
  static constexpr uint32_t no_slot = ~uint32_t{0};
  static constexpr int32_t variable = INT32_MIN;

  struct Pointer {
    uint32_t slot = no_slot;
    int32_t offset = variable;
  };
  struct Slot {
    bool escapes = false;    ///< Something other than a plain access or pointer arithmetic sees it.
    bool only_pairs = true;  ///< Every access is of aligned pairs of dwords.
    uint32_t sizes = 0;      ///< A bit for accesses of one byte, one for two, and one for all others.
    uint32_t fixed_accesses = 0;
    uint32_t variable_accesses = 0;
    uint32_t selects = 0;  ///< How many the variable accesses would take.
  };

  std::vector<Pointer> pointers;  ///< By value.
  std::vector<Slot> slots;
};

SlotUses find_slot_uses(const ir::Function& function);

}  // namespace comber::opt

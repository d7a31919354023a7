#pragma once

#include "regalloc/bundles.h"
#include "regalloc/occupancy.h"

namespace comber::regalloc {

struct Plan {
  std::array<Occupancy, 3> occupancy;  ///< By bank.
  uint32_t homeless = 0;               ///< Bundles for which no registers stay free for long enough.
  uint32_t slots = 0;

  [[nodiscard]] const Occupancy& of(isa::Bank bank) const { return occupancy[static_cast<unsigned>(bank)]; }
  [[nodiscard]] Occupancy& of(isa::Bank bank) { return occupancy[static_cast<unsigned>(bank)]; }
};

/// Gives each bundle one home for all of its life, where the file has room for that.
///
/// Method    Lane masks that shorten encodings try vcc. Then first fit, wide and long bundles first, after the
///           registers that would save a copy or allow a shorter encoding. With `spread`, a register rests between
///           two owners if another is free. Spill slots go to free AGPRs, and otherwise share memory.
///           Where there is room, no value waits in a register that an unmasked write changes.
/// Cost      Logarithmic per live range.
Plan plan_homes(const mir::Function& function, const LiveRanges& live, const RegisterFile& file, bool spread,
                Bundles& bundles);

}  // namespace comber::regalloc

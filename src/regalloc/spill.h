#pragma once

#include "regalloc/ranges.h"

namespace comber::regalloc {

struct SpillGoal {
  isa::Bank bank;
  uint32_t slack = 0;  ///< Registers to leave empty wherever operands allow it.
  bool pin_invariants = true;
};

/// Lowers the number of live values in one bank to what the file holds. The code stays in SSA form, with gathers and
/// phis that lead to and from values of `slot_bank`.
///
/// Requires  phis of one dword.
/// Method    One walk in layout order that evicts the value whose next use is farthest (Belady), constants and values
///           already stored being cheaper. A reload is a new value, used only where it dominates, so no phi is added.
///           Reloads from scratch are issued early, a few at a time.
///           Before a loop the invariants that it reads most are loaded and pinned; it reloads the others itself.
/// Returns zero; or the registers that one instruction needs, if that is too many, leaving the function broken.
uint32_t spill_values(mir::Function& function, const LiveRanges& live, const RegisterFile& file, const SpillGoal& goal);

}  // namespace comber::regalloc

#pragma once

#include "regalloc/ranges.h"

namespace comber::regalloc {

struct SpillGoal {
  isa::Bank bank;
  uint32_t slack = 0;  ///< Registers to leave empty wherever operands allow it.
  bool pin_invariants = true;
};

/// Lowers the number of live values in one bank to what the file holds. The code stays in SSA form, with reg_sequences
/// and phis that lead to and from values of `slot_bank`.
///
/// Requires  phis of one dword.
/// Method    One walk in layout order that evicts the value whose next use is farthest (Belady), constants and values
///           already stored being cheaper. A reload is a new value, used only where it dominates, so no phi is added.
///           Reloads from scratch are issued early, a few at a time.
///           Before a loop the invariants that it reads most are loaded and pinned; it reloads the others itself.
/// Returns   zero; or, if one instruction needs too many registers, their number. The function is then unusable.
///
/// Example, with three registers:
///
///     input             output               in registers afterwards
///     a = load          a = load             a
///     b = load          b = load             a b
///     c = load          c = load             a b c
///                       slot = a             b c      d needs a register, and a is the last to be read again
///     d = add b, c      d = add b, c         b c d
///     e = mul b, d      e = mul b, d         c e      b and d are dead
///     f = add c, e      f = add c, e         f
///                       a2 = slot            f a2     the reload is a new value, by which later readers know a
///     g = add a, f      g = add a2, f        g
///
/// This pass picks no register and no address. `slot` is a value too, which the plan later puts in an AGPR, in a lane
/// of a VGPR or in scratch. Residents chooses what to evict, and SpillPlaces where the one store of a value goes.
uint32_t spill_values(mir::Function& function, const LiveRanges& live, const RegisterFile& file, const SpillGoal& goal);

}  // namespace comber::regalloc

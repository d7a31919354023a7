#pragma once

#include "regalloc/plan.h"
#include "regalloc/spill_memory.h"

namespace comber::regalloc {

/// Replaces the values of one side by registers, and its reg_sequences and phis by moves.
///
/// Requires  no more live values at any point than the file holds.
/// Method    One scan in layout order that tracks where each web is. A result goes home if it can. Otherwise it
///           takes the cheapest registers, moving what is in the way, and as a last resort the instruction's operands
///           are packed afresh. Edges get the copies that reconcile their two ends.
/// Returns false, with the blocks unchanged, if alignment or a copy's temporary needs a register more.
bool assign_registers(mir::Function& function, const LiveRanges& live, const RegisterFile& file, Bundles& bundles,
                      Plan& plan, SpillMemory& memory);

}  // namespace comber::regalloc

#pragma once

#include "regalloc/registers.h"

namespace comber::regalloc {

/// Adds the copies that make each instruction's constraints satisfiable on their own; most of them coalesce away.
///
/// Ensures   a tied source is a value made for that use; a wide source starts at a legal offset of its result; and a
///           vector phi reads no SGPR, since a lane that leaves a loop must take the value of its own last iteration.
void isolate_constraints(mir::Function& function, Side side);

/// Copies the scales of matrix instructions into the first VGPRs, since s_set_vgpr_msb does not extend them.
/// Returns whether there were any.
bool keep_scales_low(mir::Function& function);

/// Moves each reg_sequence of values down to its first reader, so that a spilled part is not fetched long before its
/// use.
void sink_reg_sequences(mir::Function& function, Side side);

/// Makes each phi of one side a dword wide, keeping its values.
void split_wide_phis(mir::Function& function, Side side);

/// Deletes reg_sequences, phis and moves of one side whose results nobody reads.
void remove_dead_copies(mir::Function& function, Side side);

/// Whether the instruction only moves a value or a constant, like a reg_sequence of one part.
bool is_plain_move(const mir::Function& function, const mir::Inst& inst);

}  // namespace comber::regalloc

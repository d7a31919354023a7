#pragma once

#include "select/intrinsic_recipes.h"
#include "select/lowering.h"

namespace comber::select {

void select_ballot(Selector& s, Value value);
void select_inverse_ballot(Selector& s, Value value);
void select_cross_lane(Selector& s, Value value);

void select_set_register(Selector& s, Value value);
void select_cycle_counter(Selector& s, Value value);
void select_set_rounding(Selector& s, Value value);
void select_get_rounding(Selector& s, Value value);

/// The largest unsigned dword of the active lanes, in an SGPR.
Operand wave_maximum(Selector& s, Operand dword);
void select_wave_reduction(Selector& s, Value value, Opcode opcode);
/// strict.wwm and the other whole-wave intrinsics.
void select_whole_wave_value(Selector& s, Value value);

/// The result is the first argument.
void select_same_value(Selector& s, Value value);
void select_wave_shuffle(Selector& s, Value value);
void select_quad_vote(Selector& s, Value value);
void select_wide_product24(Selector& s, Value value, Opcode high_half);
void select_fast_division(Selector& s, Value value);
void select_clamped_rsq(Selector& s, Value value);
void select_ordered_count(Selector& s, Value value);
void select_scalar_buffer_load(Selector& s, Value value, Opcode opcode);
void select_named_barrier(Selector& s, Value value, Opcode opcode);
void select_exiting_wave(Selector& s, Value value);
/// A buffer access that converts its data.
void select_formatted_access(Selector& s, Value value, Opcode opcode);
/// What the hardware says of the wave's place in its workgroup and cluster.
void select_launch_field(Selector& s, Value value);

void select_instruction_intrinsic(Selector& s, Value value, const Recipe& recipe);

}  // namespace comber::select

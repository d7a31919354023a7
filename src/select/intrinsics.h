#pragma once

#include "ir/intrinsics.h"
#include "select/lowering.h"

namespace comber::select {

void select_ballot(Selector& s, Value value);
void select_inverse_ballot(Selector& s, Value value);
void select_cross_lane(Selector& s, Value value);

void select_set_register(Selector& s, Value value);
void select_cycle_counter(Selector& s, Value value);
void select_set_rounding(Selector& s, Value value);
void select_get_rounding(Selector& s, Value value);

void select_wave_reduction(Selector& s, Value value, Opcode opcode);
/// strict.wwm and its kin.
bool is_whole_wave_value(const Selector& s, Value value);
void select_whole_wave_value(Selector& s, Value value);

/// The result is the first argument.
void select_same_value(Selector& s, Value value);
void select_wave_shuffle(Selector& s, Value value);
void select_quad_vote(Selector& s, Value value);
void select_wide_product24(Selector& s, Value value, Opcode high_half);
void select_fast_division(Selector& s, Value value);
void select_clamped_rsq(Selector& s, Value value);
void select_ordered_count(Selector& s, Value value, bool swaps);
void select_scalar_buffer_load(Selector& s, Value value, Opcode opcode);
void select_named_barrier(Selector& s, Value value, Opcode opcode);
void select_exiting_wave(Selector& s, Value value);
/// A buffer access that converts its data.
void select_formatted_access(Selector& s, Value value, Opcode opcode);
/// A field of a trap temporary that the hardware fills at launch.
void select_launch_field(Selector& s, Value value, unsigned ttmp, unsigned offset, unsigned width);

/// An intrinsic of ir/instruction_intrinsics.def.
void select_instruction_intrinsic(Selector& s, Value value);

/// Fails, naming the intrinsic and the chips that have it.
[[noreturn]] void refuse_intrinsic(const Selector& s, Value value, unsigned chips);

}  // namespace comber::select

#pragma once

#include "ir/intrinsics.h"
#include "select/lowering.h"

namespace comber::select {

void select_ballot(Selector& s, Value value);
void select_inverse_ballot(Selector& s, Value value);
void select_cross_lane(Selector& s, Value value);

void select_set_register(Selector& s, Value value);
void select_set_rounding(Selector& s, Value value);
void select_get_rounding(Selector& s, Value value);

/// An intrinsic of ir/instruction_intrinsics.def.
void select_instruction_intrinsic(Selector& s, Value value);

/// Fails, naming the intrinsic and the chips that have it.
[[noreturn]] void refuse_intrinsic(const Selector& s, Value value, unsigned chips);

}  // namespace comber::select

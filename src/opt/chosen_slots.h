#pragma once

#include "ir/pass.h"

namespace comber::opt {

/// An access through a choice of a stack slot becomes a choice between two accesses, so that the slot does not escape.
/// `std::min` and `std::max` return such a reference.
///
/// Method    A load from one of two slots reads both. In an unoptimised function, any other access gets a branch.
/// Cost      Linear.
void split_accesses_of_chosen_slots(ir::Function& function, const ir::PassContext& context);

}  // namespace comber::opt

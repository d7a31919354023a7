#pragma once

#include "ir/pass.h"

namespace comber::opt {

/// A load through a choice between two stack slots becomes a choice between two loads, so that neither slot escapes.
/// `std::min` and its kin return such a reference.
///
/// Cost      Linear.
void split_loads_of_chosen_slots(ir::Function& function, const ir::PassContext& context);

}  // namespace comber::opt

#pragma once

#include "ir/function.h"

namespace comber::opt {

/// The known bits of a phi, from those of its arguments and from the way that a counter steps and stops.
ir::KnownBits known_bits_of_phi(const ir::Function& function, ir::Value phi);

/// The operand of a select that is a phi which has already made the same choice, by a branch on the same test; else
/// no_value. It needs dominators.
ir::Value equal_phi_of_select(const ir::Function& function, ir::Value select);

}  // namespace comber::opt

#pragma once

#include "ir/function.h"

namespace comber::opt {

/// The known bits of a phi, from those of its arguments and from the way that a counter steps and stops.
ir::KnownBits known_bits_of_phi(const ir::Function& function, ir::Value phi);

/// If an operand of `select` is a phi that chose by a branch that took the other operand wherever the select does,
/// gives it; else no_value. Needs dominators.
ir::Value equal_phi_of_select(const ir::Function& function, ir::Value select);

}  // namespace comber::opt

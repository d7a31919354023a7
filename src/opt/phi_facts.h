#pragma once

#include "ir/function.h"

namespace comber::opt {

/// The known bits of a phi, from those of its arguments and from the way that a counter steps and stops.
ir::KnownBits known_bits_of_phi(const ir::Function& function, ir::Value phi);

}  // namespace comber::opt

#pragma once

#include <span>

#include "opt/pressure.h"

namespace comber::opt {

/// Moves invariants to preheaders, from the innermost loops outwards. It keeps each block's entry in `peaks` up to date
/// and within `limit`.
void hoist_invariants(ir::Function& function, const Pressure& pressure, std::span<Registers> peaks, Registers limit);

}  // namespace comber::opt

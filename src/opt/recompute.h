#pragma once

#include <span>

#include "opt/pressure.h"

namespace comber::opt {

/// Where a loop needs more registers than `limit`, values that are one instruction from a shared source, as swizzled
/// LDS addresses are, are computed again in each block that uses them. That is cheaper than reloading them.
void recompute_in_tight_loops(ir::Function& function, const Pressure& pressure, std::span<const Registers> peaks,
                              Registers limit);

}  // namespace comber::opt

#pragma once

#include <optional>
#include <vector>

#include "import/lower/control.h"

namespace comber::import {

/// Lowers one function, and gives the globals that its code calls directly. It gives nothing if a block that it left
/// empty turned out to be reached, which takes an irreducible loop.
std::optional<std::vector<uint32_t>> lower_function(ModulePlan& plan, uint32_t global, Coverage coverage,
                                                    ir::Function& function);

}  // namespace comber::import

#pragma once

#include <vector>

#include "ir/function.h"

namespace comber::ir {

/// Per output, whether it is one value for the whole wave: it is in scalar registers, and is no lane mask.
std::vector<bool> scalar_outputs(const InlineAssembly& assembly);

/// Per value, whether it is a phi that carries an output which a constraint puts in AGPRs. Empty without inline
/// assembly.
std::vector<bool> find_agpr_phis(const Function& function);

}  // namespace comber::ir

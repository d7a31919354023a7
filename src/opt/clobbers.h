#pragma once

#include "ir/function.h"

namespace comber::opt {

/// Sets AccessFlag::invariant on a kernel's uniform global loads that no write of this launch can come before.
/// Needs the shape of control flow and uniformity.
void mark_invariant_loads(ir::Function& function, const FunctionInfo& info);

}  // namespace comber::opt

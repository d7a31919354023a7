#pragma once

#include "ir/pass.h"

namespace comber::opt {

/// Applies the calling convention of opt/abi.h to a callable function's entry and returns, and to every call.
///
/// Requires  calls have just their own arguments, and a result of any size.
/// Ensures   only kernels have `input`s; parameters, arguments and results fit the convention's registers.
/// Cost      Nothing in a kernel without calls; a scan where the convention adds nothing; otherwise one stream.
void lower_calls(ir::Function& function, const ir::PassContext& context);

}  // namespace comber::opt

#pragma once

#include "ir/pass.h"

namespace comber::opt {

/// Passes the ids and pointers that callees read as their first arguments; see ir/calls.h.
///
/// Ensures   only kernels have `input`s.
/// Cost      Nothing in a kernel without calls; a scan where no input is passed; otherwise one stream.
void lower_calls(ir::Function& function, const ir::PassContext& context);

}  // namespace comber::opt

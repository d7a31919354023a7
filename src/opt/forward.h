#pragma once

#include "ir/pass.h"

namespace comber::opt {

/// Replaces a load of an unoptimised function by a value that is known to lie at its address: one that was loaded or
/// stored on every way there, or a read-only variable's contents. A store loses the dwords that it only puts back.
///
/// Method    A forward data flow over the latest 48 accesses. A store ends those that it may overlap, and anything that
///           synchronises or calls ends all that can change. A loop keeps what lies in spaces that it does not write.
/// Cost      Linear.
void forward_loads(ir::Function& function, const ir::PassContext& context);

}  // namespace comber::opt

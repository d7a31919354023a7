#pragma once

#include "ir/pass.h"

namespace comber::opt {

/// Puts accesses that are guarded one by one, by the same condition, under one guard. There they can share an address,
/// merge, and be in flight together.
///
///     if (c) x = a[i];              if (c) { x = a[i]; z = a[i + 1]; }
///     if (d) y = b[i];       =>     if (d) y = b[i];
///     if (c) z = a[i + 1];
///
/// Requires  blocks in reverse post-order, and equal conditions numbered alike.
/// Method    Walks each chain of guards. A body moves up if what it reads can be computed there; a load passes no
///           write, and a store passes no access. It takes along the arithmetic that only it reads, and
///           drops a load that its new guard has. The result is simplified.
/// Cost      Linear: a body looks at a bounded number of earlier guards and operands.
void fuse_guards(ir::Function& function, const ir::PassContext& context);

}  // namespace comber::opt

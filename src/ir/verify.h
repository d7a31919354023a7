#pragma once

#include "ir/function.h"

namespace comber::ir {

/// Checks the graph, the order of blocks, that definitions dominate uses, and each operation's arguments and types.
/// Throws Error naming the first instruction at fault.
void verify(const Function& function, const Program& program);

}  // namespace comber::ir

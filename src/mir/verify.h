#pragma once

#include "mir/function.h"

namespace comber::mir {

/// Fails, naming the block and the instruction, if the function breaks a rule of function.h or of the ISA table.
/// It holds between any two passes: operands may be values or registers, and edges may be either graph.
void verify(const Function& function);

}  // namespace comber::mir

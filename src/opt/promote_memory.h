#pragma once

#include "ir/pass.h"

namespace comber::opt {

/// Keeps in a value the bytes that an innermost loop of an unoptimised function stores to again and again.
///
/// Ensures   no lane reads or writes bytes that it did not.
/// Method    No other store of the loop may overlap them. A new stack slot stands in for them, and is promoted. The
///           stores move to the loop's exits if one of them is certain and no other load may overlap; else they stay.
/// Cost      Linear, since a loop of more than 64 accesses is left alone.
void promote_memory(ir::Function& function, const ir::PassContext& context);

}  // namespace comber::opt

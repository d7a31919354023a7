#pragma once

#include <span>
#include <vector>

#include "ir/function.h"

namespace comber::opt {

/// For each block, the first of its trace: the blocks that all its lanes run in turn, with at most an `if` or an
/// `if`-`else` of single blocks between two.
std::vector<ir::BlockId> find_traces(const ir::Function& function);

/// Delays the earlier value of each pair, and what is computed from it, until the later one, as far as effects allow.
/// So two copies of an inlined function, one after the other, come to run in step. Inst::block is left as it was.
///
/// `partners` gives each value's other half, in the same trace, or no_value. The cost is linear.
void bring_pairs_together(ir::Function& function, std::span<const ir::Value> partners);

}  // namespace comber::opt

#pragma once

#include <cstdint>
#include <vector>

#include "ir/builder.h"

namespace comber::opt {

/// For each value, the bits that something reads; for a tuple, one bit per dword. What flows along a back edge counts
/// as wholly read. The function must have no dead code.
std::vector<uint64_t> find_demanded_bits(const ir::Function& function);

/// A cheaper value that agrees with the instruction `value` on the `demanded` bits, or no_value.
ir::Value narrow(ir::Builder& builder, ir::Value value, uint64_t demanded);

/// Every bit of a type, in the form that `find_demanded_bits` uses.
uint64_t all_demanded(ir::Type type);

}  // namespace comber::opt

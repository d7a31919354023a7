#pragma once

#include <cstdint>
#include <vector>

#include "ir/function.h"

namespace comber::ir {

/// By value: a hash of how it is computed from loads, calls and arrivals. A pass may change an instruction in bits that
/// nothing reads, so only one with its old fingerprint is sure to have its old value.
///
/// Zero for a dead instruction, and for a phi and all that is computed from one.
std::vector<uint32_t> fingerprints(const Function& function);

}  // namespace comber::ir

#pragma once

#include <cstdint>

#include "ir/op.h"

namespace comber::ir {

/// The exact value of a half, float or double.
double to_real(Type type, uint64_t bits);
/// The nearest half, float or double, with ties to even.
uint64_t from_real(Type type, double value);

}  // namespace comber::ir

#pragma once

#include <span>

#include "ir/builder.h"

namespace comber::ir {

/// Orders the operands of a commutative operation or a comparison.
void put_constant_second(const Function& function, Node& node);

/// Returns a simpler value that equals `node`, made with `builder`. Failing that it returns no_value, and may
/// have added flags to `node`.
Value fold(Builder& builder, Node& node);

/// The same for a concatenation, which may have any number of parts.
Value fold_concat(Builder& builder, Type type, std::span<const Value> parts);

}  // namespace comber::ir

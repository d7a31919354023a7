#pragma once

#include <span>

#include "ir/builder.h"

namespace comber::ir {

/// Orders the operands of a commutative operation or a comparison.
void put_constant_second(const Function& function, Node& node);

/// Returns a simpler value that refines `node`, made with `builder` by the rules of ir/rules; or no_value.
/// No rule knows how often a value is used, so none may make code longer when the node's arguments have other users;
/// and none makes an operation that `expand` removes from one that it keeps.
Value fold(Builder& builder, const Node& node);

/// The same for a concatenation, which may have any number of parts.
Value fold_concat(Builder& builder, Type type, std::span<const Value> parts);
/// The same for an extract whose operand is `undef`, an extract or a concatenation.
Value fold_extract(Builder& builder, const Node& node);

}  // namespace comber::ir

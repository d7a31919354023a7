#pragma once

#include <llvm/ADT/SmallVector.h>

#include "import/lower/context.h"

// How the parts of a value lie in whole IR values.
namespace comber::import {

using Values = llvm::SmallVector<ir::Value, 32>;

/// A value's form in phis, selects and calls, where narrow vectors are packed. `in_dwords` widens b1 and b16.
void register_types(const SourceFunction& in, TypeId type, bool in_dwords, std::vector<ir::Type>& to);
void to_registers(Context& cx, TypeId type, Parts value, bool in_dwords, Values& to);
/// Takes as many registers as the type has from the front of `registers`.
Parts from_registers(Context& cx, TypeId type, std::span<const ir::Value>& registers);

/// An operand as one value, as intrinsics and inline assembly take it.
ir::Value intrinsic_argument(Context& cx, Ref ref);
/// The type of a result whose members lie in whole dwords, and the parts of such a result.
ir::Type packed_type(const SourceFunction& in, TypeId type);
Parts unpack(Context& cx, TypeId type, ir::Value value);

}  // namespace comber::import

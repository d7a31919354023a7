#pragma once

#include "import/lower/context.h"

// Address arithmetic, and casts to pointers and between address spaces.
namespace comber::import {

/// These two take the number of an address space. The second fails where the first is false.
bool can_access(const SourceFunction& in, uint32_t number);
Space space_of(const SourceFunction& in, uint32_t number);

Lowered lower_gep(Context& cx, const Node& inst);
Lowered cast_pointer(Context& cx, const Node& inst, bool non_null);
/// From the 32 bits of address space 6 to 64.
ir::Value widen_constant_pointer(Context& cx, ir::Value pointer);
Parts integer_to_pointer(Context& cx, Parts value, const TypeInfo& from, const TypeInfo& to);
Parts mask_pointer(Context& cx, const Node& call);
Parts make_descriptor(Context& cx, const Node& call);

}  // namespace comber::import

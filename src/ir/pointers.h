#pragma once

#include "ir/builder.h"

// Pointer arithmetic, for code that runs before `lower-pointers`.
namespace comber::ir {

inline Value ptr_add(Builder& builder, Value pointer, Value offset, Flag flags = Flag::none) {
  return builder.binary(Op::ptr_add, pointer, offset, flags);
}

inline Value ptr_add_imm(Builder& builder, Value pointer, uint64_t offset, Flag flags = Flag::none) {
  return ptr_add(builder, pointer, builder.constant(builder.type(pointer), offset), flags);
}

}  // namespace comber::ir

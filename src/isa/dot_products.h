#pragma once

#include "isa/opcodes.h"

namespace comber::isa {

/// The enumerators are in alphabetical order.
constexpr bool is_dot_product(Opcode opcode) {
  return opcode >= Opcode::v_dot2_bf16_bf16 && opcode <= Opcode::v_dot8c_i32_i4;
}

}  // namespace comber::isa

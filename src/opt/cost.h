#pragma once

#include "ir/function.h"

namespace comber::opt {

/// Roughly how many issue slots of the vector unit an instruction takes; zero if it only renames registers.
inline unsigned cost(const ir::Function& function, ir::Value value) {
  using ir::Op;
  const ir::Inst& inst = function[value];
  const bool is_wide = inst.type == ir::Type::b64;
  switch (inst.op) {
    case Op::freeze:
    case Op::lds_variable:
    case Op::arithmetic_fence:
    case Op::concat:
    case Op::extract:
    case Op::trunc16:
    case Op::fneg:
    case Op::fabs: return 0;
    case Op::zext:
    case Op::sext: return 1;
    case Op::mul: return is_wide ? 6 : 2;
    case Op::umul_high:
    case Op::smul_high: return 2;
    case Op::transposing_load:
    case Op::intrinsic: return dwords(inst.type);
    default: return (has_trait(inst.op, ir::Trait::transcendental) ? 3 : 1) * (is_wide ? 2 : 1);
  }
}

/// Roughly how many instructions it becomes, for the limits on growth.
inline unsigned code_size(const ir::Function& function, ir::Value value) {
  const ir::Inst& inst = function[value];
  if (inst.op == ir::Op::call || inst.op == ir::Op::call_indirect) return 5 + inst.arg_count;
  const bool is_free = inst.op == ir::Op::phi || is_arrival(inst.op) || is_lifetime_marker(inst.op) ||
                       (inst.op == ir::Op::ptr_add && function[function.arg(value, 1)].op == ir::Op::constant);
  return is_free || (is_computation(inst.op) && cost(function, value) == 0) ? 0 : 1;
}

inline uint64_t code_size(const ir::Function& function) {
  uint64_t size = 0;
  for (const ir::Block& block : function.blocks) {
    for (const ir::Value value : block.insts) size += code_size(function, value);
  }
  return size;
}

}  // namespace comber::opt

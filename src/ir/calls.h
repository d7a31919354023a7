#pragma once

#include <bit>

#include "ir/function.h"

// A call's arguments, and a callable function's parameters, come in the order of their places: those in SGPRs, those in
// VGPRs, and, once the VGPRs are full, the stack's dwords from the stack pointer up. `lower-calls` puts the inputs that
// the callee reads before them all, in the order of Input.
namespace comber::ir {

inline constexpr unsigned result_registers = 32;

/// v31 holds the work-item ids, where the convention has them.
constexpr unsigned argument_vgprs(Convention convention) { return convention == Convention::graphics ? 32 : 31; }

/// s0 to s3 take arguments unless the stack's descriptor is there.
constexpr unsigned argument_sgprs(Convention convention, bool stack_is_buffer) {
  return convention == Convention::graphics ? 26 : stack_is_buffer ? 14 : 18;
}

/// What a caller must know of its callee.
struct CallShape {
  Convention convention = Convention::standard;
  uint32_t scalar_dwords = 0;
  uint32_t inputs = 0;
};

inline constexpr uint32_t graphics_call = 256;

/// The `aux` of a `call_indirect`.
constexpr uint32_t indirect_call_aux(Convention convention, uint32_t scalar_dwords) {
  return scalar_dwords | (convention == Convention::graphics ? graphics_call : 0);
}

inline CallShape shape_of_call(const Program& program, const Inst& call) {
  if (call.op == Op::call) {
    const FunctionInfo& callee = program.functions[program.symbols[call.aux].index];
    return {callee.convention, callee.scalar_dwords, callee.inputs};
  }
  if (call.aux >= graphics_call) return {Convention::graphics, call.aux - graphics_call};
  return {Convention::standard, call.aux, program.indirect_inputs};
}

/// Calls `visit(Input)` for each `input_bit` in the set, in order.
template <typename Visit>
void for_each_input(uint32_t inputs, const Visit& visit) {
  for (; inputs != 0; inputs &= inputs - 1) visit(static_cast<Input>(std::countr_zero(inputs)));
}

}  // namespace comber::ir

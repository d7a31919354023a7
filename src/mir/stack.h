#pragma once

#include "isa/features.h"
#include "mir/function.h"

// How instructions reach the stack.
//
// Where hardware sets up FLAT_SCRATCH, they are scratch_*. Elsewhere they are buffer_*, as in llc's code, which is what
// those chips have run for years. The runtime's descriptor interleaves the lanes' dwords, so such an instruction moves
// one dword at most, and its scalar offset counts the bytes of all lanes. So do the stack and frame pointers there.
// A private address that the program can see always counts the bytes of one lane.
namespace comber::mir {

inline bool stack_is_buffer(const isa::Target& target) { return !target.has(isa::Feature::architected_scratch); }

/// How far the stack and frame pointers move for a byte of each lane.
inline uint32_t stack_scale(const isa::Target& target) { return stack_is_buffer(target) ? target.wave_size : 1; }

/// The descriptor, as an operand. Its registers are reserved from now on.
inline Operand use_stack_buffer(Function& function) {
  function.uses_stack_buffer = true;
  return Operand::reg(function.stack_buffer, 4);
}

}  // namespace comber::mir

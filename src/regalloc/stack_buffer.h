#pragma once

#include <vector>

#include "mir/function.h"

// The registers that hold the stack's buffer descriptor; mir/stack.h says which chips have one.
namespace comber::regalloc {

/// Before SGPRs are allocated: if inline assembly writes the registers in which the descriptor arrives, gives it four
/// others, and makes the stack's instructions name those.
void place_stack_buffer(mir::Function& function);

/// Appends a copy from the convention's registers to the function's own, or back. Nothing if they are the same.
void copy_stack_buffer(mir::Function& function, bool to_convention, std::vector<mir::Inst>& code);

}  // namespace comber::regalloc

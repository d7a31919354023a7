#pragma once

#include <vector>

#include "mir/function.h"

namespace comber::regalloc {

/// Appends what makes the descriptor of a shader's stack, from what its driver passes, while the arguments are still
/// in their registers.
void make_shader_stack_buffer(mir::Function& function, std::vector<mir::Inst>& code);

}  // namespace comber::regalloc

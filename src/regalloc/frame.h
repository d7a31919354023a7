#pragma once

#include "regalloc/registers.h"

namespace comber::regalloc {

/// The first SGPR above the stack and frame pointers (s32, s33) and the prologue's copies of the caller's (s34, s35).
inline constexpr Location first_free_after_frame = 36;

bool has_calls(const mir::Function& function);
/// The most VGPRs that a call may change.
uint32_t callee_vgprs(const mir::Function& function, const mir::PassContext& context);

/// Before SGPRs are allocated: decides which pointers are reserved, and in a callable function makes values of what
/// the epilogue needs. They become the last sources of `ret`: the return address, then the caller's frame pointer,
/// and its stack pointer if the frame is realigned.
void open_frame(mir::Function& function);

/// Saves the VGPRs that hold spilled SGPRs around each call that may change them.
void keep_lanes_across_calls(mir::Function& function, const mir::PassContext& context, RegisterRun lanes);

/// Writes the prologue and the epilogue, replaces `ret` and the whole-wave markers, and completes Resources.
///
/// Requires  physical registers.
/// Ensures   a callable function changes no vector register in lanes that were off when it was called, and none
///           that its convention keeps.
void build_frame(mir::Function& function, const mir::PassContext& context);

}  // namespace comber::regalloc

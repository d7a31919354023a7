#pragma once

#include "mir/function.h"

// The registers of LLVM's calling conventions, as AMDGPUUsage gives them and llc's code uses them.
namespace comber::mir::abi {

inline constexpr uint32_t stack_alignment = 16;
/// Ten bits for each axis.
inline constexpr isa::Reg workitem_ids = isa::reg::v0 + 31;

/// Where a callee finds an input other than a work-item id. Absent if it is in registers that calls leave alone.
Operand home_of(const isa::Target& target, Input input);

/// The SGPR for a dword of the scalar arguments.
isa::Reg scalar_argument(const isa::Target& target, Convention convention, unsigned index);

/// Whether a callee must leave the register's active lanes as it found them. The stack and frame pointers, which every
/// function restores, do not count.
bool is_callee_saved(const isa::Target& target, Convention convention, isa::Reg reg);

inline bool is_realigned(const Function& function) { return function.resources.frame_alignment > stack_alignment; }

/// Where a prologue leaves its caller's frame pointer. If it realigns the frame, the stack pointer is in the next one.
isa::Reg saved_pointers(const Function& function);

}  // namespace comber::mir::abi

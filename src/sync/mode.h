#pragma once

namespace comber::mir {
struct Function;
}

namespace comber::sync {

/// Switches f32 denormals on around the instructions that need them, and drops writes of MODE that change nothing.
///
/// Requires  physical registers and final instruction order.
/// Ensures   every other instruction, every call and every block edge sees the mode that the program set.
/// Method    Forward data flow of MODE's known bits. A write of a constant is dropped if its bits are known to hold
///           already, or if the next instruction that touches MODE overwrites them. Verbatim writes stay.
/// Cost      Linear; one scan for a function that leaves MODE alone.
void settle_mode(mir::Function& function);

}  // namespace comber::sync

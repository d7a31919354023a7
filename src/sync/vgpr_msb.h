#pragma once

namespace comber::mir {
struct Function;
}

namespace comber::sync {

/// Inserts the s_set_vgpr_msb instructions through which code reaches VGPRs above 255.
///
/// Requires  physical registers and final instruction order.
/// Ensures   the high bits are zero at every block edge, call and return.
/// Method    An instruction fixes only the fields of its own VGPR operands, so one setting grows to serve each
///           following instruction that agrees with it.
/// Cost      Linear; nothing on a chip without them.
void select_vgpr_msbs(mir::Function& function);

}  // namespace comber::sync

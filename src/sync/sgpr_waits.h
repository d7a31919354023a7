#pragma once

namespace comber::mir {
struct Function;
}

namespace comber::sync {

/// Inserts the s_wait_alu instructions that an SGPR needs once the vector ALU has read it: from then on, hardware may
/// miss a dependence on a new value of that register's pair.
///
/// Requires  physical registers and final instruction order.
/// Ensures   no ALU instruction reads such a register while a write to it may be unfinished; none is at a call or
///           return.
/// Method    Forward data flow of three register sets. gfx12 is affected by every read (RDNA4 manual, 5.7), and
///           gfx11 in wave64 by reads as a lane mask.
/// Cost      Linear per sweep; nothing on other chips.
void guard_sgprs(mir::Function& function);

}  // namespace comber::sync

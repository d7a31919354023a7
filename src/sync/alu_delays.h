#pragma once

namespace comber::mir {
struct Function;
}

namespace comber::sync {

/// Inserts s_delay_alu before vector instructions whose sources are about to stall the ALU, so that another wave can
/// issue meanwhile. It is only a hint: no result depends on it.
///
/// Requires  physical registers, final instruction order, waits and hazards resolved.
/// Method    Counts cycles within a block. One instruction carries two delays where they are near enough.
/// Cost      Linear; nothing on a chip without it.
void insert_alu_delays(mir::Function& function);

}  // namespace comber::sync

#pragma once

namespace comber::mir {
struct Function;
}

namespace comber::sched {

/// Joins independent vector instructions that lie near each other into VOPD pairs, exchanging sources where that avoids
/// a conflict of register banks.
///
/// Requires  physical registers and short encodings, before waits and nops are inserted.
/// Cost      Linear; nothing in wave64, or on a chip without dual issue.
void pair_for_dual_issue(mir::Function& function);

}  // namespace comber::sched

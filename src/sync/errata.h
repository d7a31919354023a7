#pragma once

namespace comber::mir {
struct Function;
}

namespace comber::sync {

/// Applies the fixed sequences that single instructions need on some chips, whatever surrounds them.
///
/// Requires  physical registers and final instruction order, before waits and hazards.
/// Cost      Linear; nothing on a chip without such errata.
void work_around_errata(mir::Function& function);

}  // namespace comber::sync

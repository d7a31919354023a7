#pragma once

namespace comber::mir {
struct Function;
}

namespace comber::sched {

/// Drops a copy into m0 of the value that the same block has already put there. Each would cost a wait state, and would
/// keep the transfers around it in order. Requires SSA. Linear.
void drop_repeated_m0(mir::Function& function);

}  // namespace comber::sched

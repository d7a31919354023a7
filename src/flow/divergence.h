#pragma once

namespace comber::ir {
struct Function;
}

namespace comber::flow {

/// Sets Flag::divergent and Block::divergent_loop, in a function as `shape` leaves it.
///
/// Divergence starts at lane ids, vector parameters, private loads, atomics, calls and some intrinsics. It spreads to
/// users, to the phis where a divergent branch's lanes meet, and to uses outside a loop that lanes leave at different
/// times. Such a loop counts as a divergent branch to all its exits.
void find_divergence(ir::Function& function);

}  // namespace comber::flow

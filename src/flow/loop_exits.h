#pragma once

namespace comber::ir {
struct Function;
}

namespace comber::flow {

/// Makes a new latch the only exit of each divergent loop that has others. Blocks must be laid out, and must be laid
/// out again afterwards. Until `close_loop_values` has run, a value may not dominate its uses beyond such a latch.
void route_exits_through_latches(ir::Function& function);

/// Passes each value that is used outside its divergent loop through a divergent phi in the exit block, and adds a phi
/// to the latch for a value that does not dominate it. Blocks must be laid out, without critical edges.
void close_loop_values(ir::Function& function);

}  // namespace comber::flow

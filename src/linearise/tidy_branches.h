#pragma once

namespace comber::mir {
struct Function;
}

namespace comber::linearise {

/// Removes empty blocks and the branches that are not needed.
///
/// Requires  the wave's graph, without phis. A block after the one that ends the function lies on a single edge.
/// Ensures   no branch leads to the next block or to an empty one; edges and Block::loop_latch are exact.
/// Cost      Linear in the blocks.
void tidy_branches(mir::Function& function);

}  // namespace comber::linearise

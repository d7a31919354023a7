#pragma once

namespace comber::ir {
struct Function;
}

namespace comber::flow {

/// Gives control flow the form that `uniformity` reasons about.
///
/// Ensures   the graph is reducible; a header has two predecessors, one of them its latch; every block reaches the one
///           `ret`; blocks are laid out, with dominators and loop fields. Critical edges are left for `uniformity`.
/// Method    Edges that must become one go through a new block. A block that cannot be left, such as a trap's, is led
///           back to the other side of its branch, so that it makes no loop divergent. An endless loop gets an exit
///           that is never taken.
/// Cost      Linear, unless the graph is irreducible.
void shape(ir::Function& function);

}  // namespace comber::flow

#pragma once

namespace comber::ir {
struct Function;
}

namespace comber::flow {

/// Gives each cycle with several entries one header, which dispatches to them on a selector. No block is cloned.
///
/// Ensures   the graph is reducible, its blocks are in reverse post-order, and their dominators are set.
/// Cost      Linear for a reducible graph; otherwise one sweep per level of nested cycles, for each irreducible level.
void make_reducible(ir::Function& function);

}  // namespace comber::flow

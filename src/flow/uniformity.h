#pragma once

namespace comber::ir {
struct Function;
}

namespace comber::flow {

/// Finds what may differ between lanes, and finishes the shape of control flow accordingly.
///
/// Requires  `shape`.
/// Ensures   Flag::divergent, Block::divergent_loop and Block::partial are set; operands that must be scalar are
///           uniform; all of "The shape of control flow" in docs/internals/architecture.md holds.
/// Method    One analysis, then edits that flag what they add. Analysing again would lose the loop counters that are
///           uniform only among the lanes that stay.
/// Cost      Linear in the instructions and the dominance frontiers.
void analyse_uniformity(ir::Function& function);

}  // namespace comber::flow

#pragma once

namespace comber::mir {
struct Function;
}

namespace comber::linearise {

/// Turns the graph that a lane follows into the one that the wave follows, with real branches and updates of exec.
///
/// Requires  the shape of control flow in docs/internals/architecture.md; physical vector registers; SGPRs in SSA form.
/// Ensures   SGPRs are in SSA form on the wave's graph, with ordinary phis. Only `ret` is left of the pseudo
///           terminators, and a function that is no kernel reaches it with the exec that it came with.
/// Method    Partial linearisation (Moll and Hack, 2018): the wave always goes to the nearest block where lanes may
///           wait, and uniform branches stay. Unlike theirs, one set of waiting blocks serves all paths, and most
///           blocks derive their lanes from their dominator's. See docs/internals/control-flow.md.
/// Cost      Linear, plus for each scalar phi or collected mask the blocks between its first edge and its own.
void linearise(mir::Function& function);

}  // namespace comber::linearise

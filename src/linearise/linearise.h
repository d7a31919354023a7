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
///
/// Example: `if (c) A else B; C` in a wave of four lanes, where c holds in lanes 0 and 1.
///
///     the lanes' graph        the wave's graph                        exec   lanes that wait
///     bb0: branch_lanes c     bb0: saved = s_and_saveexec c           0011   1100 at bb2
///     bb1: A; jump bb3        bb1: A                                  0011   then also 0011 at bb3
///     bb2: B; jump bb3        bb2: exec = s_andn2 saved, exec; B      1100   then all at bb3
///     bb3: C                  bb3: exec = saved; C                    1111
///
/// After bb1 its lanes want bb3, but lanes wait at bb2, which is nearer; so the wave goes there. `plan_route` finds
/// that order, and how each block gets its lanes (plan.h): bb2 takes those of bb0 that are not in exec, and bb3 all of
/// bb0's. `plan_skips` adds an s_cbranch_execz around a side that is long, or unsafe with no lane. `plan_saves` drops
/// the last restore, and with it the save, where nothing needs them. phis.cpp moves scalar phis to the new edges.
void linearise(mir::Function& function);

}  // namespace comber::linearise

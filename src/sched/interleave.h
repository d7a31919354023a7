#pragma once

#include <span>
#include <vector>

#include "sched/graph.h"
#include "sched/sched_units.h"

namespace comber::sched {

/// Applies a region's `iglp.opt`, if it has one, to the list scheduler's order.
///
/// Requires  `order` is topological, and `room` is the registers that are free at the region's end.
/// Ensures   So is the result, and it needs no more registers than `room` or `order`.
/// Method    The strategy names the companions of matrix instructions: LDS accesses (0), those and vector memory (1),
///           or transcendental instructions (2, 3). Each gap between two matrix instructions is owed an even share of
///           the companions that remain. Later ones rise to fill it, with the arithmetic that feeds them, where their
///           inputs are ready and registers are free. Transcendental instructions first sink to
///           their uses, to leave some for the later gaps. No load sinks.
/// Cost      n log n.
std::vector<NodeId> interleave_as_hinted(const mir::Function& function, const mir::Block& block,
                                         std::span<const SchedUnit> region, const Graph& graph,
                                         std::span<const NodeId> order, Pressure room);

}  // namespace comber::sched

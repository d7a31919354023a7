#pragma once

#include <span>
#include <vector>

#include "sched/graph.h"
#include "sched/sched_units.h"

namespace comber::sched {

bool has_groups(const mir::Block& block, std::span<const SchedUnit> region);

/// The order that a region's sched.group.barrier instructions ask for. Each in turn takes the first unplaced
/// instructions above it that its mask names, up to its size, behind whatever they depend on. The rest follows.
std::vector<NodeId> order_by_groups(const mir::Function& function, const mir::Block& block,
                                    std::span<const SchedUnit> region, const Graph& graph);

}  // namespace comber::sched

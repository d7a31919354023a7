#pragma once

#include <span>
#include <vector>

#include "ir/function.h"

// Rerouting several edges through one block.
namespace comber::flow {

struct Edge {
  ir::BlockId from;
  ir::BlockId to;
};

ir::Value make_constant(ir::Function& function, ir::Type type, uint32_t bits);
ir::Value make_undef(ir::Function& function, ir::Type type);

/// Makes a phi at the top of a block.
ir::Value add_phi(ir::Function& function, ir::BlockId block, ir::Type type, ir::Flag flags,
                  std::span<const ir::Value> arguments);

/// Makes `from` lead to `now` instead of `before`, without touching predecessors or phis.
void retarget(ir::Function& function, ir::BlockId from, ir::BlockId before, ir::BlockId now);

/// With this many targets, their phis share those of the hub, each of which has an argument for every edge.
inline constexpr size_t many_targets = 32;

struct Hub {
  /// Takes the edges, and gets the phis. Predecessors that it has already give them undef.
  ir::BlockId block;
  /// Gets the first of the branches that lead on to the targets. It may be `block`.
  ir::BlockId dispatch;
  /// Whether this is the latch of a divergent loop. Then what is added is divergent, and a value that all edges to a
  /// target pass gets no phi even if it does not dominate the hub, because closing the loop's values sees to that.
  bool leaves_loop = false;
};

/// Sends `edges` to the hub, and from there to their targets, which a selector tells apart. Edges to one target stand
/// together, and no two have the same source. Returns the new edge to each target.
std::vector<Edge> route_through(ir::Function& function, const Hub& hub, std::span<const Edge> edges);

/// Sends edges that have one target through a new block.
ir::BlockId merge_edges(ir::Function& function, std::span<const Edge> edges);

}  // namespace comber::flow

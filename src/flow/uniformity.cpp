#include "flow/uniformity.h"

#include <algorithm>
#include <vector>

#include "flow/divergence.h"
#include "flow/layout.h"
#include "flow/loop_exits.h"
#include "flow/waterfall.h"

namespace comber::flow {
namespace {

using ir::Block;
using ir::BlockId;

/// The nearest dominator that lies in no loop that `block` is outside of.
BlockId dominator_at_level(const ir::Function& function, BlockId block) {
  BlockId above = function.blocks[block].dominator;
  for (BlockId loop = function.blocks[above].loop_header; loop != ir::no_block && !in_loop(function, loop, block);
       loop = function.blocks[above].loop_header) {
    above = function.blocks[loop].dominator;
  }
  return above;
}

/// A block has all the lanes of its dominator if no edge between the two leads past it.
void mark_partial_blocks(ir::Function& function) {
  struct Node {
    BlockId parent = 0;
    BlockId own_reach = 0;      ///< The furthest target of its own edges, and then of its children seen so far.
    BlockId subtree_reach = 0;  ///< The furthest target of an edge from it or below it.
  };
  const auto count = static_cast<BlockId>(function.blocks.size());
  std::vector<Node> nodes(count);
  for (BlockId block = count; block-- > 0;) {
    Node& node = nodes[block];
    for (const BlockId succ : function.blocks[block].succs) node.own_reach = std::max(node.own_reach, succ);
    node.subtree_reach = std::max(node.subtree_reach, node.own_reach);
    if (block == 0) break;
    node.parent = dominator_at_level(function, block);
    nodes[node.parent].subtree_reach = std::max(nodes[node.parent].subtree_reach, node.subtree_reach);
  }
  for (BlockId id = 1; id < count; ++id) {
    Block& block = function.blocks[id];
    Node& parent = nodes[nodes[id].parent];
    if (parent.own_reach <= id && function.blocks[nodes[id].parent].succs.size() <= block.preds.size()) {
      block.partial = function.blocks[nodes[id].parent].partial;
    } else {
      block.partial = std::any_of(block.preds.begin(), block.preds.end(), [&](BlockId pred) {
        return function.blocks[pred].partial || function[function.terminator(pred)].divergent();
      });
    }
    block.partial |= block.divergent_loop;
    parent.own_reach = std::max(parent.own_reach, nodes[id].subtree_reach);
  }
}

}  // namespace

void analyse_uniformity(ir::Function& function) {
  find_divergence(function);
  const size_t count = function.blocks.size();
  const bool has_divergent_loops = std::any_of(function.blocks.begin(), function.blocks.end(),
                                               [](const Block& block) { return block.divergent_loop; });
  if (has_divergent_loops) route_exits_through_latches(function);
  split_critical_edges(function);
  if (function.blocks.size() != count) lay_out_blocks(function);
  // What is uniform inside a divergent loop differs between lanes after it, which only the closing phis show.
  if (has_divergent_loops) close_loop_values(function);
  if (add_waterfall_loops(function)) {
    split_critical_edges(function);
    lay_out_blocks(function);
    close_loop_values(function);
  }
  if (function.blocks.size() > 1) mark_partial_blocks(function);
}

}  // namespace comber::flow

#pragma once

#include "ir/function.h"

// Loops and the order of blocks in a reducible graph.
namespace comber::flow {

/// Sets the loop fields of every block; `loop_latch` is the last source of a back edge.
/// Blocks must be in reverse post-order.
void find_loops(ir::Function& function);

/// Numbers the blocks as docs/internals/architecture.md says, and sets their dominators and loop fields. Each loop must
/// have one latch, which lies in no inner loop.
void lay_out_blocks(ir::Function& function);

/// Splits every critical edge but the back edges, which Block::loop_latch names.
void split_critical_edges(ir::Function& function);

/// Whether `block` lies in the loop of `header`, once blocks are laid out.
inline bool in_loop(const ir::Function& function, ir::BlockId header, ir::BlockId block) {
  return block >= header && block <= function.blocks[header].loop_latch;
}

/// The loop in whose body `block` is a node, where a header stands for its whole loop; `no_block` outside loops.
inline ir::BlockId level_of(const ir::Function& function, ir::BlockId block) {
  const ir::Block& self = function.blocks[block];
  return self.loop_header == block ? self.outer_loop : self.loop_header;
}

/// The node of `level` that holds `block`: itself, or the header of a loop around it.
inline ir::BlockId node_at_level(const ir::Function& function, ir::BlockId block, ir::BlockId level) {
  while (level_of(function, block) != level) block = level_of(function, block);
  return block;
}

}  // namespace comber::flow

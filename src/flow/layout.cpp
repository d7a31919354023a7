#include "flow/layout.h"

#include <algorithm>
#include <numeric>
#include <vector>

#include "ir/cfg.h"

namespace comber::flow {
namespace {

using ir::Block;
using ir::BlockId;
using ir::no_block;

/// The header of the outermost loop found so far around `block`, or else the block itself.
BlockId find_outermost(WorkVector<BlockId>& outermost, BlockId block) {
  while (outermost[block] != block) block = outermost[block] = outermost[outermost[block]];
  return block;
}

/// Claims for `header` all that reaches the blocks in `work` without passing through it.
void claim_body(ir::Function& function, BlockId header, WorkVector<BlockId>& outermost, WorkVector<BlockId>& work) {
  function.blocks[header].loop_header = header;
  while (!work.empty()) {
    const BlockId node = find_outermost(outermost, work.back());
    work.pop_back();
    if (node == header) continue;
    outermost[node] = header;
    Block& block = function.blocks[node];
    (block.loop_header == node ? block.outer_loop : block.loop_header) = header;
    work.insert(work.end(), block.preds.begin(), block.preds.end());
  }
}

/// The dominator tree in pre-order, children by number. It is topological but for back edges.
std::vector<BlockId> dominator_pre_order(const ir::Function& function) {
  const auto count = static_cast<BlockId>(function.blocks.size());
  WorkVector<uint32_t> size(count, 1);
  for (BlockId block = count - 1; block > 0; --block) size[function.blocks[block].dominator] += size[block];
  WorkVector<uint32_t> next_free(count, 1);
  std::vector<BlockId> order(count, 0);
  for (BlockId block = 1; block < count; ++block) {
    uint32_t& position = next_free[function.blocks[block].dominator];
    order[position] = block;
    next_free[block] = position + 1;
    position += size[block];
  }
  return order;
}

/// Pulls the blocks of each loop up behind its header, and otherwise keeps their order.
std::vector<BlockId> gather_loops(const ir::Function& function, const std::vector<BlockId>& order) {
  const auto count = static_cast<BlockId>(order.size());
  WorkVector<uint32_t> size(count, 1);
  for (BlockId block = count - 1; block > 0; --block) {
    if (const BlockId level = level_of(function, block); level != no_block) size[level] += size[block];
  }
  // The entry is no header, so its slot serves the blocks outside all loops.
  WorkVector<uint32_t> next_free(count, 1);
  std::vector<BlockId> gathered(count, 0);
  for (const BlockId block : std::span(order).subspan(1)) {
    const BlockId level = level_of(function, block);
    uint32_t& position = next_free[level == no_block ? 0 : level];
    gathered[position] = block;
    next_free[block] = position + 1;
    position += size[block];
  }
  return gathered;
}

}  // namespace

void find_loops(ir::Function& function) {
  const auto count = static_cast<BlockId>(function.blocks.size());
  for (Block& block : function.blocks) {
    block.loop_header = block.outer_loop = block.loop_latch = no_block;
    block.loop_depth = 0;
  }
  WorkVector<BlockId> outermost;
  WorkVector<BlockId> work;
  for (BlockId header = count - 1; header > 0; --header) {
    for (const BlockId pred : function.blocks[header].preds) {
      if (pred >= header) work.push_back(pred);
    }
    if (work.empty()) continue;
    if (outermost.empty()) {
      outermost.resize(count);
      std::iota(outermost.begin(), outermost.end(), 0);
    }
    function.blocks[header].loop_latch = *std::max_element(work.begin(), work.end());
    claim_body(function, header, outermost, work);
  }
  for (BlockId id = 1; id < count; ++id) {
    Block& block = function.blocks[id];
    const BlockId level = level_of(function, id);
    block.loop_depth = (level == no_block ? 0 : function.blocks[level].loop_depth) + (block.loop_header == id ? 1 : 0);
  }
}

void lay_out_blocks(ir::Function& function) {
  ir::order_blocks(function);
  find_loops(function);
  const std::vector<BlockId> order = gather_loops(function, dominator_pre_order(function));
  if (std::is_sorted(order.begin(), order.end())) return;
  ir::renumber_blocks(function, order);
  find_loops(function);
}

void split_critical_edges(ir::Function& function) {
  const auto count = static_cast<BlockId>(function.blocks.size());
  for (BlockId block = 1; block < count; ++block) {
    const auto preds = static_cast<uint32_t>(function.blocks[block].preds.size());
    if (preds < 2) continue;
    for (uint32_t position = 0; position < preds; ++position) {
      const BlockId pred = function.blocks[block].preds[position];
      if (function.blocks[pred].succs.size() > 1 && pred != function.blocks[block].loop_latch) {
        ir::split_edge(function, block, position);
      }
    }
  }
}

}  // namespace comber::flow

#include "regalloc/edges.h"

#include "isa/opcodes.h"
#include "regalloc/layout.h"

namespace comber::regalloc {
namespace {

using mir::Block;
using mir::BlockId;
using mir::Operand;

/// Appends a block for the edge, without a terminator.
BlockId append_block(mir::Function& function, EdgeCode& edge) {
  const auto id = static_cast<BlockId>(function.blocks.size());
  Block& from = function.blocks[edge.from];
  Block& to = function.blocks[from.succs[edge.edge]];
  Block block{.insts = std::move(edge.code),
              .preds = {edge.from},
              .succs = {from.succs[edge.edge]},
              .loop_depth = std::min(from.loop_depth, to.loop_depth),
              .partial = from.partial || to.partial};
  to.preds[edge.slot] = id;
  from.succs[edge.edge] = id;
  function.blocks.push_back(std::move(block));
  return id;
}

void split_wave_edge(mir::Function& function, EdgeCode& edge) {
  const auto branch_to = [&](BlockId target) {
    return function.make({.opcode = isa::Opcode::s_branch}, {}, {Operand::block(target)});
  };
  const BlockId to = function.blocks[edge.from].succs[edge.edge];
  const BlockId id = append_block(function, edge);
  function.blocks[id].insts.push_back(branch_to(to));
  Block& from = function.blocks[edge.from];
  for (size_t i = first_branch(from); i < from.insts.size(); ++i) {
    for (Operand& operand : function.uses(from.insts[i])) {
      if (operand.kind != Operand::Kind::block || operand.id != to) continue;
      operand.id = id;
      return;
    }
  }
  from.insts.push_back(branch_to(id));
}

void split_lane_edges(mir::Function& function, std::vector<EdgeCode>& edges) {
  const auto old_count = static_cast<BlockId>(function.blocks.size());
  std::vector<BlockId> new_ids(old_count + edges.size());
  size_t next_edge = 0;
  BlockId next_id = 0;
  for (BlockId id = 0; id < old_count; ++id) {
    new_ids[id] = next_id++;
    for (; next_edge < edges.size() && edges[next_edge].from == id; ++next_edge) {
      const BlockId added = append_block(function, edges[next_edge]);
      function.blocks[added].insts.push_back(function.make({.pseudo = mir::Pseudo::jump}, {}, {}));
      Block& to = function.blocks[function.blocks[added].succs[0]];
      if (to.loop_latch == id) to.loop_latch = added;
      new_ids[added] = next_id++;
    }
  }
  std::vector<Block> blocks(function.blocks.size());
  for (BlockId id = 0; id < blocks.size(); ++id) {
    Block& block = blocks[new_ids[id]] = std::move(function.blocks[id]);
    for (BlockId& pred : block.preds) pred = new_ids[pred];
    for (BlockId& succ : block.succs) succ = new_ids[succ];
    if (block.loop_latch != mir::no_block) block.loop_latch = new_ids[block.loop_latch];
  }
  function.blocks = std::move(blocks);
}

}  // namespace

void split_edges(mir::Function& function, Side side, std::vector<EdgeCode>& edges) {
  if (edges.empty()) return;
  if (side == Side::vector) return split_lane_edges(function, edges);
  for (EdgeCode& edge : edges) split_wave_edge(function, edge);
}

}  // namespace comber::regalloc

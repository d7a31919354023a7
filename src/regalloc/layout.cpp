#include "regalloc/layout.h"

#include <algorithm>

#include "mir/effects.h"
#include "mir/reaching_runs.h"
#include "support/error.h"

namespace comber::regalloc {

using mir::BlockId;

Layout::Layout(const mir::Function& function) : run_starts_(mir::find_reaching_runs(function)) {
  starts_.reserve(function.blocks.size() + 1);
  Point point = 0;
  for (const mir::Block& block : function.blocks) {
    starts_.push_back(point);
    point += 2 * static_cast<Point>(block.insts.size() + 2);
  }
  starts_.push_back(point);
  find_loops(function);
  find_phi_slots(function);
}

void Layout::find_loops(const mir::Function& function) {
  loop_of_.resize(function.blocks.size());
  uint32_t open = no_loop;
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    while (open != no_loop && loops_[open].last < id) open = loops_[open].parent;
    const Edges& preds = function.blocks[id].preds;
    const auto last = std::max_element(preds.begin(), preds.end());
    if (last != preds.end() && *last >= id) {
      COMBER_ASSERT(open == no_loop || *last <= loops_[open].last);
      loops_.push_back({id, *last, open, open == no_loop ? 1 : loops_[open].depth + 1});
      open = static_cast<uint32_t>(loops_.size() - 1);
    }
    loop_of_[id] = open;
  }
  for (size_t i = loops_.size(); i-- > 0;) {
    if (loops_[i].parent == no_loop) continue;
    Loop& parent = loops_[loops_[i].parent];
    parent.height = std::max(parent.height, loops_[i].height + 1);
  }
}

void Layout::find_phi_slots(const mir::Function& function) {
  constexpr uint32_t unknown = ~uint32_t{0};
  first_edge_.reserve(function.blocks.size());
  uint32_t edges = 0;
  for (const mir::Block& block : function.blocks) {
    first_edge_.push_back(edges);
    edges += static_cast<uint32_t>(block.succs.size());
  }
  slots_.assign(edges, unknown);
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    const Edges& preds = function.blocks[id].preds;
    for (uint32_t slot = 0; slot < preds.size(); ++slot) {
      const Edges& succs = function.blocks[preds[slot]].succs;
      uint32_t* slots = slots_.data() + first_edge_[preds[slot]];
      size_t edge = 0;
      while (edge < succs.size() && (succs[edge] != id || slots[edge] != unknown)) ++edge;
      COMBER_ASSERT(edge < succs.size());
      slots[edge] = slot;
    }
  }
}

std::span<const mir::Inst> phis_of(const mir::Block& block) {
  size_t count = 0;
  while (count < block.insts.size() &&
         (block.insts[count].pseudo == mir::Pseudo::phi || block.insts[count].pseudo == mir::Pseudo::lane_phi)) {
    ++count;
  }
  return {block.insts.data(), count};
}

uint32_t first_branch(const mir::Block& block) {
  size_t index = block.insts.size();
  while (index > 0 && mir::is_terminator(block.insts[index - 1])) --index;
  return static_cast<uint32_t>(index);
}

bool is_bare_side_of_divergent_branch(const mir::Function& function, BlockId block) {
  const mir::Block& side = function.blocks[block];
  if (side.insts.size() != 1 || side.preds.size() != 1 || side.succs.size() != 1) return false;
  const mir::Block& head = function.blocks[side.preds[0]];
  return !head.insts.empty() && head.insts.back().pseudo == mir::Pseudo::branch_lanes &&
         head.loop_depth == side.loop_depth;
}

}  // namespace comber::regalloc

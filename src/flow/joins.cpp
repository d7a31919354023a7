#include "flow/joins.h"

#include <algorithm>

#include "flow/layout.h"

namespace comber::flow {

using ir::BlockId;
using ir::no_block;

namespace {
constexpr auto later = [](BlockId a, BlockId b) { return a > b; };
}  // namespace

JoinFinder::JoinFinder(const ir::Function& function)
    : function_(function), parent_(function.blocks.size(), no_block), nodes_(function.blocks.size()) {
  const auto count = static_cast<BlockId>(function.blocks.size());
  for (BlockId block = 1; block < count; ++block) {
    const BlockId level = level_of(function, block);
    const BlockId dominator = function.blocks[block].dominator;
    parent_[block] = dominator == level ? level : node_at_level(function, dominator, level);
    for (const BlockId pred : function.blocks[block].preds) {
      if (pred < block) add_edge(pred, block);
    }
  }
  for (BlockId block = count - 1; block > 0; --block) {
    const BlockId parent = parent_[block];
    if (nodes_[block].leaves_level && parent != level_of(function, block)) nodes_[parent].leaves_level = true;
  }
}

void JoinFinder::prepend(uint32_t& list, BlockId block) {
  links_.push_back({block, list});
  list = static_cast<uint32_t>(links_.size() - 1);
}

void JoinFinder::add_edge(BlockId from, BlockId to) {
  const BlockId level = level_of(function_, to);
  if (from == level) return;
  BlockId node = from;
  if (function_.blocks[from].loop_header == from) prepend(nodes_[from].exits, to);
  while (level_of(function_, node) != level) {
    nodes_[node].leaves_level = true;
    node = level_of(function_, node);
    prepend(nodes_[node].exits, to);
  }
  for (; node != parent_[to]; node = parent_[node]) {
    uint32_t& frontier = nodes_[node].frontier;
    if (frontier != none && links_[frontier].block == to) break;
    prepend(frontier, to);
  }
}

std::vector<BlockId> JoinFinder::exits_of(BlockId header) const {
  std::vector<BlockId> exits;
  for (uint32_t link = nodes_[header].exits; link != none; link = links_[link].next)
    exits.push_back(links_[link].block);
  return exits;
}

void JoinFinder::reach(BlockId block, uint32_t label, std::vector<BlockId>& joins) {
  uint32_t& held = nodes_[block].label;
  if (held == none) {
    held = label;
    queue_.push_back(block);
    std::push_heap(queue_.begin(), queue_.end(), later);
  } else if (held != label) {
    held = labels_++;
    joins.push_back(block);
  }
}

bool JoinFinder::find(BlockId level, std::span<const BlockId> targets, std::vector<BlockId>& joins) {
  bool leaves = false;
  labels_ = 0;
  for (const BlockId target : targets) {
    if (level != no_block && !in_loop(function_, level, target)) {
      leaves = true;
    } else if (target != level) {
      reach(target, labels_++, joins);
    }
  }
  while (!queue_.empty()) {
    std::pop_heap(queue_.begin(), queue_.end(), later);
    Node& node = nodes_[queue_.back()];
    queue_.pop_back();
    const uint32_t label = node.label;
    node.label = none;
    if (queue_.empty()) break;
    leaves |= node.leaves_level;
    for (uint32_t link = node.frontier; link != none; link = links_[link].next) reach(links_[link].block, label, joins);
  }
  return leaves;
}

}  // namespace comber::flow

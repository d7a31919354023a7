#include "ir/cfg.h"

#include <algorithm>
#include <utility>

#include "support/error.h"

namespace comber::ir {
namespace {

/// A depth-first walk from the entry, taking the last successor first.
template <typename Enter, typename Leave>
void walk_depth_first(const Function& function, Enter enter, Leave leave) {
  struct Frame {
    BlockId block;
    uint32_t left;
  };
  WorkVector<uint8_t> seen(function.blocks.size());
  WorkVector<Frame> stack;
  stack.reserve(function.blocks.size());
  const auto push = [&](BlockId block, BlockId parent) {
    seen[block] = 1;
    enter(block, parent);
    stack.push_back({block, static_cast<uint32_t>(function.blocks[block].succs.size())});
  };
  push(0, 0);
  while (!stack.empty()) {
    Frame& top = stack.back();
    if (top.left == 0) {
      leave(top.block);
      stack.pop_back();
    } else if (const BlockId next = function.blocks[top.block].succs[--top.left]; seen[next] == 0) {
      push(next, top.block);
    }
  }
}

/// A block in Georgiadis's Semi-NCA algorithm. All links are pre-order numbers.
struct SearchNode {
  BlockId block;
  uint32_t dominator;  ///< Starts as the parent in the search tree.
  uint32_t ancestor;
  uint32_t semi;
  uint32_t least_semi;  ///< On the compressed path up to `ancestor`.
};

/// The least semi-dominator on the path up from `start` through the nodes numbered above `current`.
uint32_t least_semi(WorkVector<SearchNode>& nodes, uint32_t start, uint32_t current, WorkVector<uint32_t>& path) {
  if (start <= current) return start;
  for (uint32_t at = start; nodes[at].ancestor > current; at = nodes[at].ancestor) path.push_back(at);
  for (; !path.empty(); path.pop_back()) {
    SearchNode& node = nodes[path.back()];
    node.least_semi = std::min(node.least_semi, nodes[node.ancestor].least_semi);
    node.ancestor = nodes[node.ancestor].ancestor;
  }
  return nodes[start].least_semi;
}

/// Drops the predecessors that are `no_block`, with their phi arguments.
void drop_dead_preds(Function& function, BlockId block) {
  Edges& preds = function.blocks[block].preds;
  for (const Value phi : phis(function, block)) {
    const std::span<Value> args = function.args(phi);
    uint32_t kept = 0;
    for (size_t i = 0; i < preds.size(); ++i) {
      if (preds[i] != no_block) args[kept++] = args[i];
    }
    function[phi].arg_count = kept;
  }
  preds.erase(std::remove(preds.begin(), preds.end(), no_block), preds.end());
}

}  // namespace

std::vector<BlockId> reverse_post_order(const Function& function) {
  std::vector<BlockId> order;
  order.reserve(function.blocks.size());
  walk_depth_first(function, [](BlockId, BlockId) {}, [&](BlockId block) { order.push_back(block); });
  std::reverse(order.begin(), order.end());
  return order;
}

void compute_dominators(Function& function) {
  for (Block& block : function.blocks) block.dominator = no_block;
  if (function.blocks.size() == 1) return;
  WorkVector<uint32_t> number(function.blocks.size(), no_block);
  WorkVector<SearchNode> nodes;
  nodes.reserve(function.blocks.size());
  const auto enter = [&](BlockId block, BlockId parent) {
    number[block] = static_cast<uint32_t>(nodes.size());
    nodes.push_back({block, number[parent], number[parent], number[parent], 0});
  };
  walk_depth_first(function, enter, [](BlockId) {});

  WorkVector<uint32_t> path;
  for (auto i = static_cast<uint32_t>(nodes.size() - 1); i > 0; --i) {
    for (const BlockId pred : function.blocks[nodes[i].block].preds) {
      if (number[pred] != no_block) nodes[i].semi = std::min(nodes[i].semi, least_semi(nodes, number[pred], i, path));
    }
    nodes[i].least_semi = nodes[i].semi;
  }
  for (size_t i = 1; i < nodes.size(); ++i) {
    SearchNode& node = nodes[i];
    while (node.dominator > node.semi) node.dominator = nodes[node.dominator].dominator;
    function.blocks[node.block].dominator = nodes[node.dominator].block;
  }
}

DominatorTree::DominatorTree(const Function& function) : nodes_(function.blocks.size()) {
  const auto count = static_cast<BlockId>(nodes_.size());
  for (BlockId block = 1; block < count; ++block) {
    Node& node = nodes_[block];
    node.parent = function.blocks[block].dominator;
    COMBER_ASSERT(node.parent < block);
    // Myers's skew-binary links: two equal leaps above the parent combine into one.
    const Node& parent = nodes_[node.parent];
    const Node& far = nodes_[parent.far_ancestor];
    const bool combine = parent.depth - far.depth == far.depth - nodes_[far.far_ancestor].depth;
    node.far_ancestor = combine ? far.far_ancestor : node.parent;
    node.depth = parent.depth + 1;
  }
  order_ = Preorder(count, [&](BlockId block) { return nodes_[block].parent; });
}

BlockId DominatorTree::common_dominator(BlockId a, BlockId b) const {
  while (!dominates(a, b)) a = dominates(nodes_[a].far_ancestor, b) ? nodes_[a].parent : nodes_[a].far_ancestor;
  return a;
}

std::span<const Value> phis(const Function& function, BlockId block) {
  const std::vector<Value>& insts = function.blocks[block].insts;
  size_t count = 0;
  while (count < insts.size() && function[insts[count]].op == Op::phi) ++count;
  return {insts.data(), count};
}

bool is_loop_header(const Function& function, BlockId block) {
  return std::ranges::any_of(function.blocks[block].preds, [&](BlockId pred) { return pred >= block; });
}

bool has_loop(const Function& function) {
  for (BlockId block = 1; block < function.blocks.size(); ++block) {
    if (is_loop_header(function, block)) return true;
  }
  return false;
}

uint32_t pred_index(const Function& function, BlockId block, BlockId pred) {
  const Edges& preds = function.blocks[block].preds;
  const auto found = std::find(preds.begin(), preds.end(), pred);
  COMBER_ASSERT(found != preds.end());
  return static_cast<uint32_t>(found - preds.begin());
}

BlockId add_block(Function& function) {
  function.blocks.emplace_back();
  return static_cast<BlockId>(function.blocks.size() - 1);
}

Value append(Function& function, BlockId block, Inst inst, std::span<const Value> arguments) {
  inst.block = block;
  const Value value = function.add(inst, arguments);
  function.blocks[block].insts.push_back(value);
  return value;
}

BlockId split_edge(Function& function, BlockId block, uint32_t position) {
  const BlockId middle = add_block(function);
  const BlockId from = std::exchange(function.blocks[block].preds[position], middle);
  Edges& succs = function.blocks[from].succs;
  *std::find(succs.begin(), succs.end(), block) = middle;
  function.blocks[middle].preds = {from};
  function.blocks[middle].succs = {block};
  append(function, middle, {.op = Op::jump});
  return middle;
}

BlockId split_block(Function& function, BlockId block, uint32_t position) {
  const BlockId rest = add_block(function);
  Block& head = function.blocks[block];
  Block& tail = function.blocks[rest];
  tail.insts.assign(head.insts.begin() + position, head.insts.end());
  head.insts.resize(position);
  std::erase_if(tail.insts, [&](Value value) {
    const Op op = function[value].op;
    const bool stays = op == Op::parameter || op == Op::kernel_argument || op == Op::input;
    if (stays) head.insts.push_back(value);
    return stays;
  });
  tail.succs.swap(head.succs);
  for (const Value value : tail.insts) function[value].block = rest;
  for (const BlockId succ : tail.succs) function.blocks[succ].preds[pred_index(function, succ, block)] = rest;
  return rest;
}

void remove_edge(Function& function, BlockId from, BlockId to) {
  function.blocks[to].preds[pred_index(function, to, from)] = no_block;
  drop_dead_preds(function, to);
  Edges& succs = function.blocks[from].succs;
  succs.erase(std::find(succs.begin(), succs.end(), to));
  if (function.blocks[from].insts.empty()) return;
  Inst& last = function[function.terminator(from)];
  if (last.op != Op::branch) return;
  last.op = Op::jump;
  last.arg_count = 0;
  last.flags = Flag::none;
}

void redirect_edge(Function& function, BlockId from, BlockId old_target, BlockId new_target) {
  function.blocks[old_target].preds[pred_index(function, old_target, from)] = no_block;
  drop_dead_preds(function, old_target);
  *std::ranges::find(function.blocks[from].succs, old_target) = new_target;
  function.blocks[new_target].preds.push_back(from);
}

void renumber_blocks(Function& function, std::span<const BlockId> order) {
  WorkVector<BlockId> number(function.blocks.size(), no_block);
  for (size_t i = 0; i < order.size(); ++i) number[order[i]] = static_cast<BlockId>(i);
  std::vector<Block> blocks;
  blocks.reserve(order.size());
  for (const BlockId old : order) blocks.push_back(std::move(function.blocks[old]));
  function.blocks = std::move(blocks);

  for (BlockId id = 0; id < order.size(); ++id) {
    Block& block = function.blocks[id];
    if (order[id] != id) {
      for (const Value value : block.insts) function[value].block = id;
    }
    for (BlockId& succ : block.succs) succ = number[succ];
    for (BlockId& pred : block.preds) pred = number[pred];
    if (block.dominator != no_block) block.dominator = number[block.dominator];
    if (std::find(block.preds.begin(), block.preds.end(), no_block) != block.preds.end()) drop_dead_preds(function, id);
  }
}

void order_blocks(Function& function) {
  if (function.blocks.size() > 1) renumber_blocks(function, reverse_post_order(function));
  compute_dominators(function);
}

}  // namespace comber::ir

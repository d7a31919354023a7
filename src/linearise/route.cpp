#include <algorithm>

#include "linearise/plan.h"
#include "support/error.h"

namespace comber::linearise {
namespace {

using mir::BlockId;
using mir::no_block;
using mir::Pseudo;

constexpr auto later = [](BlockId a, BlockId b) { return a > b; };

/// The two furthest targets of a set of edges whose lanes wait.
struct Furthest {
  BlockId first = 0;
  BlockId second = 0;

  void add(BlockId target) {
    second = std::max(second, std::min(first, target));
    first = std::max(first, target);
  }
};

class RoutePlanner {
 public:
  explicit RoutePlanner(const mir::Function& function)
      : function_(function), steps_(function.blocks.size()), nodes_(function.blocks.size()) {}

  std::vector<Step> run() {
    for (BlockId block = 0; block < steps_.size(); ++block) {
      if (block != 0) find_parent(block);
      if (steps_[block].entry == Entry::absorbed) continue;
      if (nodes_[block].awaited) choose_entry(block);
      steps_[block].waiting = nearest_waiting();
      choose_exit(block);
    }
    return std::move(steps_);
  }

 private:
  struct Node {
    Furthest waits;               ///< Over the block and the part of its subtree that has been swept.
    BlockId loop_end = no_block;  ///< The last block of its innermost loop.
    bool awaited = false;         ///< Lanes may wait here.
    bool entered_directly = false;
    uint32_t passing_jumps = 0;  ///< Jumps that bring the wave here with lanes that are bound further.
    bool scattered_to = false;
  };

  /// Subtrees are contiguous, so the parent is on the path up from the block before.
  void find_parent(BlockId block) {
    const Edges& preds = function_.blocks[block].preds;
    const BlockId first_pred = *std::min_element(preds.begin(), preds.end());
    BlockId parent = block - 1;
    while (parent > first_pred || nodes_[parent].loop_end < block) {
      const Furthest waits = nodes_[parent].waits;
      parent = steps_[parent].parent;
      nodes_[parent].waits.add(waits.first);
      nodes_[parent].waits.add(waits.second);
    }
    steps_[block].parent = parent;
    const BlockId latch = function_.blocks[block].loop_latch;
    nodes_[block].loop_end = latch != no_block ? latch : nodes_[parent].loop_end;
  }

  void choose_entry(BlockId block) {
    COMBER_ASSERT(nearest_waiting() == block);
    std::pop_heap(waiting_.begin(), waiting_.end(), later);
    waiting_.pop_back();
    Step& step = steps_[block];
    const Node& node = nodes_[block];
    const Furthest& waits = nodes_[step.parent].waits;
    if (waits.first <= block) {
      step.entry = Entry::restore;
      return;
    }
    step.may_be_empty = true;
    if (node.passing_jumps == 0 && !node.scattered_to) {
      step.entry = Entry::add;
    } else if (waits.second <= block && !node.scattered_to && !node.entered_directly) {
      step.entry = Entry::complement;
    } else {
      step.entry = Entry::replace;
    }
  }

  [[nodiscard]] BlockId nearest_waiting() const { return waiting_.empty() ? no_block : waiting_.front(); }

  void wait_at(BlockId target, BlockId from) {
    nodes_[from].waits.add(target);
    if (nodes_[target].awaited) return;
    nodes_[target].awaited = true;
    waiting_.push_back(target);
    std::push_heap(waiting_.begin(), waiting_.end(), later);
  }

  /// An empty block on the way to a join can go, unless it gives a scalar phi its value: that needs a lane.
  [[nodiscard]] bool can_absorb(BlockId side) const {
    const mir::Block& block = function_.blocks[side];
    if (block.insts.size() != 1 || block.succs.size() != 1) return false;
    const mir::Block& join = function_.blocks[block.succs[0]];
    if (join.preds.size() < 2 || join.loop_latch != no_block) return false;
    for (const mir::Inst& phi : join.insts) {
      if (!is_phi(phi)) break;
      if (phi.pseudo == Pseudo::lane_phi) continue;
      const auto position = std::find(join.preds.begin(), join.preds.end(), side) - join.preds.begin();
      if (function_.uses(phi)[position].kind != mir::Operand::Kind::undef) return false;
    }
    return true;
  }

  void plan_jump(BlockId block) {
    Step& step = steps_[block];
    const BlockId target = function_.blocks[block].succs[0];
    step.next = std::min(target, nearest_waiting());
    if (target <= block && steps_[block - 1].exit == Exit::narrow && steps_[block - 1].next == block) {
      step.exit = Exit::repeat;
    } else if (step.next == target) {
      nodes_[target].entered_directly = true;
    } else {
      wait_at(target, block);
      ++nodes_[step.next].passing_jumps;
    }
  }

  void plan_divergent_branch(BlockId block) {
    Step& step = steps_[block];
    const Edges& succs = function_.blocks[block].succs;
    const auto [near, far] = std::minmax(succs[0], succs[1]);
    if (far > nodes_[block].loop_end) {
      step.exit = Exit::narrow;
      step.next = near;
      wait_at(far, block);
      return;
    }
    for (const BlockId side : {near, far}) {
      if (can_absorb(side)) {
        steps_[side].entry = Entry::absorbed;
        wait_at(function_.blocks[side].succs[0], block);
      } else if (step.next == no_block) {
        step.exit = Exit::enter;
        step.next = side;
        steps_[side].may_be_empty = true;
      } else {
        wait_at(side, block);
      }
    }
    if (step.next != no_block) return;
    step.exit = Exit::scatter;
    step.next = nearest_waiting();
    nodes_[step.next].scattered_to = true;
  }

  void choose_exit(BlockId block) {
    switch (function_.blocks[block].insts.back().pseudo) {
      case Pseudo::jump: return plan_jump(block);
      case Pseudo::branch_lanes: return plan_divergent_branch(block);
      case Pseudo::branch_scc:
      case Pseudo::branch_mask: steps_[block].exit = Exit::uniform; return;
      default: steps_[block].exit = Exit::finish;
    }
  }

  const mir::Function& function_;
  std::vector<Step> steps_;
  WorkVector<Node> nodes_;
  WorkVector<BlockId> waiting_;  ///< A heap of the blocks ahead where lanes may wait.
};

}  // namespace

std::vector<Step> plan_route(const mir::Function& function) { return RoutePlanner(function).run(); }

}  // namespace comber::linearise

#include "opt/pair_order.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "ir/cfg.h"
#include "opt/pressure.h"

namespace comber::opt {
namespace {

/// The next block of the trace, or no_block.
BlockId join_after(const ir::Function& function, BlockId fork) {
  const Edges& succs = function.blocks[fork].succs;
  if (succs.size() != 2) return no_block;
  const auto past_arm = [&](BlockId block) {
    const ir::Block& arm = function.blocks[block];
    return arm.preds.size() == 1 && arm.succs.size() == 1 ? arm.succs[0] : block;
  };
  const BlockId join = past_arm(succs[0]);
  return join == past_arm(succs[1]) && join > fork && function.blocks[join].preds.size() == 2 ? join : no_block;
}

class PairOrder {
 public:
  PairOrder(ir::Function& function, std::span<const Value> partners)
      : f_(function), partners_(partners), states_(function.insts.size(), State::unseen) {}

  void reorder_trace(BlockId first) {
    delayed_.clear();
    for (BlockId block = first; block != no_block; block = join_after(f_, block)) {
      std::vector<Value> old = std::exchange(f_.blocks[block].insts, {});
      const Value terminator = old.back();
      old.pop_back();
      for (const Value value : old) visit(f_.blocks[block], value);
      finish(block);
      visit(f_.blocks[block], terminator);
    }
  }

 private:
  enum class State : uint8_t { unseen, waiting, placed };

  void visit(ir::Block& block, Value value) {
    const Value partner = partners_[value];
    const bool must_wait = partner != no_value ? states_[partner] == State::unseen : first_waiting(value) != no_value;
    states_[value] = State::waiting;
    if (must_wait && can_move(f_, value)) return delayed_.push_back(value);
    if (partner != no_value) place(block, partner);
    place(block, value);
  }

  /// Places what is read before the trace's next block has passed its phis.
  void finish(BlockId fork) {
    ir::Block& block = f_.blocks[fork];
    const BlockId join = join_after(f_, fork);
    if (join == no_block) {
      for (const Value value : delayed_) place(block, value);
      return;
    }
    const auto place_operands = [&](Value user) {
      for (const Value operand : f_.args(user)) place(block, operand);
    };
    for (const BlockId arm : block.succs) {
      if (arm != join) std::ranges::for_each(f_.blocks[arm].insts, place_operands);
    }
    std::ranges::for_each(ir::phis(f_, join), place_operands);
  }

  [[nodiscard]] Value first_waiting(Value user) const {
    const std::span<const Value> args = std::as_const(f_).args(user);
    const auto found = std::ranges::find(args, State::waiting, [&](Value arg) { return states_[arg]; });
    return found == args.end() || f_[user].op == Op::phi ? no_value : *found;
  }

  /// Appends a value that waits, after those of its operands that do.
  void place(ir::Block& block, Value value) {
    if (states_[value] == State::waiting) stack_.push_back(value);
    while (!stack_.empty()) {
      if (const Value operand = first_waiting(stack_.back()); operand != no_value) {
        stack_.push_back(operand);
        continue;
      }
      states_[stack_.back()] = State::placed;
      block.insts.push_back(stack_.back());
      stack_.pop_back();
    }
  }

  ir::Function& f_;
  std::span<const Value> partners_;
  WorkVector<State> states_;
  WorkVector<Value> delayed_;  ///< In this trace; some have been placed since.
  WorkVector<Value> stack_;
};

}  // namespace

std::vector<BlockId> find_traces(const ir::Function& function) {
  std::vector<BlockId> firsts(function.blocks.size());
  std::iota(firsts.begin(), firsts.end(), 0);
  for (BlockId block = 0; block < firsts.size(); ++block) {
    if (const BlockId join = join_after(function, block); join != no_block) firsts[join] = firsts[block];
  }
  return firsts;
}

void bring_pairs_together(ir::Function& function, std::span<const Value> partners) {
  PairOrder order(function, partners);
  const std::vector<BlockId> firsts = find_traces(function);
  for (BlockId block = 0; block < firsts.size(); ++block) {
    if (firsts[block] == block && !function.blocks[block].insts.empty()) order.reorder_trace(block);
  }
}

}  // namespace comber::opt

#include "opt/tidy_blocks.h"

#include <algorithm>
#include <array>
#include <utility>

#include "ir/cfg.h"
#include "ir/properties.h"
#include "opt/cost.h"
#include "opt/rewriter.h"

namespace comber::opt {
namespace {

/// A divergent branch costs three to five scalar instructions, and lanes seldom all skip an arm.
constexpr unsigned max_speculated_cost = 8;
constexpr unsigned max_select_dwords = 4;
/// Nested diamonds are converted from the inside out, which copies their joins; only short ones can nest.
constexpr size_t max_nested_length = 48;

class BlockTidier {
 public:
  explicit BlockTidier(ir::Function& function) : function_(function), blocks_(function.blocks), replaced_(function) {}

  void run(bool convert_ifs) {
    join_runs();
    if (convert_ifs) {
      for (auto block = static_cast<BlockId>(blocks_.size()); block-- > 0;) convert_if(block);
      join_runs();
    }
    replaced_.apply_everywhere(function_);
    if (changed_) {
      ir::order_blocks(function_);
    } else {
      ir::compute_dominators(function_);
    }
  }

 private:
  [[nodiscard]] bool can_join(BlockId block) const {
    return blocks_[block].succs.size() == 1 && blocks_[blocks_[block].succs[0]].preds.size() == 1;
  }

  void join_runs() {
    for (BlockId block = 0; block < blocks_.size(); ++block) {
      while (can_join(block)) join(block);
    }
  }

  /// Moves the instructions of `from`, which has one predecessor, before the terminator of `to`.
  void move_body(BlockId from, BlockId to) {
    std::vector<Value>& list = blocks_[to].insts;
    const Value terminator = list.back();
    list.pop_back();
    for (const Value value : blocks_[from].insts) {
      if (function_[value].op == Op::phi) {
        replaced_.set(value, function_.arg(value, 0));
      } else {
        function_[value].block = to;
        list.push_back(value);
      }
    }
    list.back() = terminator;
    changed_ = true;
  }

  void join(BlockId block) {
    const BlockId next = blocks_[block].succs[0];
    move_body(next, block);
    blocks_[block].insts.back() = function_.terminator(next);
    blocks_[block].succs = blocks_[next].succs;
    for (const BlockId succ : blocks_[block].succs) blocks_[succ].preds[ir::pred_index(function_, succ, next)] = block;
    blocks_[next] = {};
  }

  /// The cost of running `block` needlessly, or more than the limit if it may not be.
  [[nodiscard]] unsigned speculation_cost(BlockId block) const {
    const std::vector<Value>& list = blocks_[block].insts;
    if (blocks_[block].preds.size() != 1 || list.size() > max_nested_length) return max_speculated_cost + 1;
    unsigned total = 0;
    for (size_t i = 0; i + 1 < list.size(); ++i) {
      total += ir::is_pure(function_, list[i]) ? cost(function_, list[i]) : max_speculated_cost + 1;
    }
    return total;
  }

  [[nodiscard]] BlockId sole_successor(BlockId block) const {
    return blocks_[block].succs.size() == 1 ? blocks_[block].succs[0] : no_block;
  }

  void convert_if(BlockId head) {
    if (blocks_[head].succs.size() != 2) return;
    std::array<BlockId, 2> arms{blocks_[head].succs[0], blocks_[head].succs[1]};
    BlockId tail = sole_successor(arms[0]);
    if (tail == arms[1]) {
      arms[1] = head;
    } else if (sole_successor(arms[1]) == arms[0]) {
      tail = std::exchange(arms[0], head);
    } else if (tail == no_block || tail != sole_successor(arms[1])) {
      return;
    }
    unsigned total = 0;
    for (const BlockId arm : arms) total += arm == head ? 0 : speculation_cost(arm);
    if (total > max_speculated_cost || tail <= head || blocks_[tail].preds.size() > max_nested_length) return;
    const std::array positions{ir::pred_index(function_, tail, arms[0]), ir::pred_index(function_, tail, arms[1])};
    unsigned selected = 0;
    for (const Value phi : ir::phis(function_, tail)) {
      if (function_.arg(phi, positions[0]) != function_.arg(phi, positions[1])) selected += dwords(function_[phi].type);
    }
    if (selected <= max_select_dwords) flatten(head, arms, positions, tail);
  }

  void flatten(BlockId head, std::array<BlockId, 2> arms, std::array<uint32_t, 2> positions, BlockId tail) {
    for (const BlockId arm : arms) {
      if (arm == head) continue;
      move_body(arm, head);
      blocks_[arm] = {};
    }
    const Value branch = function_.terminator(head);
    const uint32_t location = function_[branch].location;
    blocks_[head].insts.pop_back();
    for (const Value phi : ir::phis(function_, tail)) {
      const std::array args{function_.arg(branch, 0), function_.arg(phi, positions[0]),
                            function_.arg(phi, positions[1])};
      const ir::Inst select{.op = Op::select, .type = function_[phi].type, .location = location};
      const Value chosen = args[1] == args[2] ? args[1] : ir::append(function_, head, select, args);
      const std::span<Value> incoming = function_.args(phi);
      incoming[positions[0]] = chosen;
      std::copy(incoming.begin() + positions[1] + 1, incoming.end(), incoming.begin() + positions[1]);
      --function_[phi].arg_count;
    }
    ir::append(function_, head, {.op = Op::jump, .location = location});
    Edges& preds = blocks_[tail].preds;
    preds[positions[0]] = head;
    preds.erase(preds.begin() + positions[1]);
    blocks_[head].succs = {tail};
    if (can_join(head) && blocks_[tail].insts.size() <= max_nested_length) join(head);
  }

  ir::Function& function_;
  std::vector<ir::Block>& blocks_;
  Replacements replaced_;
  bool changed_ = false;
};

}  // namespace

void tidy_blocks(ir::Function& function, bool convert_ifs) {
  if (function.blocks.size() > 1) BlockTidier(function).run(convert_ifs);
}

}  // namespace comber::opt

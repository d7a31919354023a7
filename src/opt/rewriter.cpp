#include "opt/rewriter.h"

#include <algorithm>
#include <utility>

#include "ir/cfg.h"
#include "ir/properties.h"
#include "support/short_lists.h"

namespace comber::opt {

Value Replacements::follow(Value value) {
  Value last = value;
  while (last < by_.size() && by_[last] != no_value) last = by_[last];
  while (value != last) value = std::exchange(by_[value], last);
  return last;
}

void Replacements::state_known_bits(ir::Function& function, Value user, Value old, Value now) {
  const ir::KnownBits& before = function.known[old];
  const ir::KnownBits& after = function.known[now];
  const bool knows_less =
      (before.zero & ~after.zero) != 0 || (before.one & ~after.one) != 0 || before.sign_bits > after.sign_bits;
  if (knows_less && !before.defined && !function.known[user].defined) function.known[user].stated = true;
}

void Replacements::apply_to_phis(ir::Function& function) {
  if (!any_) return;
  for (BlockId block = 0; block < function.blocks.size(); ++block) {
    for (const Value phi : ir::phis(function, block)) apply(function, phi);
  }
}

void Replacements::apply_everywhere(ir::Function& function) {
  if (!any_) return;
  for (const ir::Block& block : function.blocks) {
    for (const Value value : block.insts) apply(function, value);
  }
}

void Rewriter::open(BlockId block) {
  ir::Block& old = function_.blocks[block];
  old_list_.assign(old.insts.begin(), old.insts.end());
  old.insts.clear();
  old_succs_.assign(old.succs.begin(), old.succs.end());
  old.succs.clear();
  builder.set_block(block);
}

void Rewriter::restore_edges(BlockId block) {
  const BlockId last = builder.block();
  function_.blocks[last].succs = old_succs_;
  if (last == block) return;
  for (const BlockId succ : old_succs_) function_.blocks[succ].preds[ir::pred_index(function_, succ, block)] = last;
}

void Rewriter::reuse_across_blocks() {
  const auto count = static_cast<BlockId>(function_.blocks.size());
  if (count == 1) return;
  // Values of a divergent loop may not be used after it, so its exit hangs from the block before the loop.
  WorkVector<BlockId> parent(count, 0);
  for (BlockId block = 1; block < count; ++block) {
    parent[block] = function_.blocks[block].dominator;
    for (BlockId header = function_.blocks[parent[block]].loop_header;
         header != no_block && function_.blocks[header].loop_latch < block;
         header = function_.blocks[header].outer_loop) {
      if (function_.blocks[header].divergent_loop) parent[block] = function_.blocks[header].dominator;
    }
  }
  const Preorder order(count, [&](BlockId block) { return parent[block]; });
  std::vector<ir::Builder::Reach> reach(count);
  for (BlockId block = 0; block < count; ++block) reach[block] = {order.number(block), order.last_number(block)};
  builder.set_reach(std::move(reach));
}

std::vector<uint32_t> count_uses(const ir::Function& function) {
  std::vector<uint32_t> uses(function.insts.size());
  for (const ir::Block& block : function.blocks) {
    for (const Value value : block.insts) {
      for (const Value arg : function.args(value)) ++uses[arg];
    }
  }
  return uses;
}

void remove_dead_code(ir::Function& function) {
  enum State : uint8_t { unseen, wanted, passed, live };
  std::vector<State> state(function.insts.size(), unseen);
  // One backward sweep settles all but what phis want along back edges, which a work list follows up.
  WorkVector<Value> revived;
  const auto want_args = [&](Value value) {
    for (const Value arg : function.args(value)) {
      if (state[arg] == passed) revived.push_back(arg);
      state[arg] = state[arg] >= passed ? live : wanted;
    }
  };
  for (auto block = function.blocks.rbegin(); block != function.blocks.rend(); ++block) {
    for (auto it = block->insts.rbegin(); it != block->insts.rend(); ++it) {
      const bool is_live = state[*it] == wanted || ir::has_side_effects(function, *it);
      state[*it] = is_live ? live : passed;
      if (!is_live) continue;
      if (function[*it].op == Op::phi) {
        want_args(*it);
      } else {
        visit_at_least_once(function.args(*it), [&](Value arg) { state[arg] = wanted; });
      }
    }
  }
  while (!revived.empty()) {
    const Value value = revived.back();
    revived.pop_back();
    want_args(value);
  }
  for (ir::Block& block : function.blocks)
    std::erase_if(block.insts, [&](Value value) { return state[value] != live; });
}

}  // namespace comber::opt

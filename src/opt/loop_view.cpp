#include "opt/loop_view.h"

#include <algorithm>

#include "opt/plain_access.h"
#include "opt/pressure.h"

namespace comber::opt {

bool add_preheaders(ir::Function& function) {
  if (function.blocks.size() == 1) return false;
  ir::order_blocks(function);
  return split_loop_entries(function, [&](BlockId pred) { return function.blocks[pred].succs.size() > 1; });
}

std::vector<LoopView> LoopView::all(ir::Function& function, const NaturalLoops& loops) {
  std::vector<LoopView> views;
  if (!loops.is_reducible()) return views;
  std::vector<std::vector<BlockId>> members(function.blocks.size());
  for (auto block = static_cast<BlockId>(function.blocks.size()); block-- > 1;) {
    if (loops.parent(block) != 0) members[loops.parent(block)].push_back(block);
    if (!loops.is_header(block)) continue;
    const Edges& preds = function.blocks[block].preds;
    const BlockId preheader = function.blocks[block].dominator;
    if (function.blocks[preheader].succs.size() != 1 ||
        std::ranges::any_of(preds, [&](BlockId pred) { return pred < block && pred != preheader; }))
      continue;
    LoopView& view = views.emplace_back();
    view.f_ = &function;
    view.loops_ = &loops;
    view.header = block;
    view.preheader = preheader;
    view.is_innermost = std::ranges::none_of(members[block], [&](BlockId inner) { return loops.is_header(inner); });
    members[block].push_back(block);
    view.blocks.assign(members[block].rbegin(), members[block].rend());
  }
  return views;
}

bool LoopView::is_invariant(Value value) const {
  unsigned steps = 0;
  return !is_inside(value) || (ir::is_pure(*f_, value) && has_invariant_args(value, steps));
}

bool LoopView::has_invariant_args(Value value, unsigned& steps) const {
  constexpr unsigned max_steps = 24;
  return std::ranges::all_of(f_->args(value), [&](Value arg) {
    return !is_inside(arg) || (++steps <= max_steps && ir::is_pure(*f_, arg) && has_invariant_args(arg, steps));
  });
}

void LoopView::raise(Value value) const {
  if (!is_inside(value)) return;
  for (const Value arg : f_->args(value)) raise(arg);
  raise_to(*f_, value, preheader);
  std::vector<Value>& list = f_->blocks[preheader].insts;
  list.insert(list.end() - 1, value);
}

std::vector<Value> LoopView::certain_instructions() const {
  BlockId latch = no_block;  // What dominates every back edge.
  for (const BlockId pred : f_->blocks[header].preds) {
    if (pred >= header) latch = latch == no_block ? pred : loops_->dominators.common_dominator(latch, pred);
  }
  std::vector<Value> certain;
  for (const BlockId block : blocks) {
    if (loops_->innermost(block) != header) break;
    const bool always_runs = loops_->dominators.dominates(block, latch);
    for (const Value value : f_->blocks[block].insts) {
      if (may_change_anything(*f_, value)) return certain;
      if (always_runs && (*f_)[value].block == block) certain.push_back(value);
    }
    if (!std::ranges::all_of(f_->blocks[block].succs, [&](BlockId succ) { return loops_->contains(header, succ); }))
      break;
  }
  return certain;
}

void drop_raised(ir::Function& function) {
  for (BlockId block = 0; block < function.blocks.size(); ++block)
    std::erase_if(function.blocks[block].insts, [&](Value value) { return function[value].block != block; });
}

}  // namespace comber::opt

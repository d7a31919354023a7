#include "opt/hoist_loads.h"

#include <algorithm>

#include "opt/natural_loops.h"
#include "opt/plain_access.h"
#include "opt/pressure.h"

namespace comber::opt {
namespace {

constexpr size_t max_stores = 16;
constexpr unsigned max_dwords = 32;
constexpr unsigned max_address_steps = 24;

/// What a loop writes, with its inner loops.
struct Writes {
  std::vector<Value> stores;
  bool anything = false;

  void add(Value store) {
    anything = anything || stores.size() == max_stores;
    if (!anything) stores.push_back(store);
  }
};

class LoadHoister {
 public:
  LoadHoister(ir::Function& function, const FunctionInfo& info)
      : f_(function), info_(info), loops_(function), writes_(function.blocks.size()), members_(writes_.size()) {}

  void run() {
    if (!loops_.is_reducible()) return;
    for (auto block = static_cast<BlockId>(f_.blocks.size()); block-- > 1;) {
      const BlockId header = loops_.innermost(block);
      if (header == 0) continue;
      members_[header].push_back(block);
      Writes& writes = writes_[header];
      for (const Value value : f_.blocks[block].insts) {
        if (is_plain(f_, value, Op::store)) writes.add(value);
        if (may_change_anything(f_, value)) writes.anything = true;
      }
      if (block != header) continue;
      hoist_from(header);
      const BlockId outer = loops_.parent(header);
      members_[outer].push_back(header);
      writes_[outer].anything |= writes.anything;
      for (const Value store : writes.stores) writes_[outer].add(store);
    }
  }

 private:
  void hoist_from(BlockId header) {
    header_ = header;
    preheader_ = f_.blocks[header].dominator;
    BlockId latch = no_block;  // What dominates every back edge.
    for (const BlockId pred : f_.blocks[header].preds) {
      if (pred < header && pred != preheader_) return;
      if (pred >= header) latch = latch == no_block ? pred : loops_.dominators.common_dominator(latch, pred);
    }
    if (f_.blocks[preheader_].succs.size() != 1) return;
    dwords_ = 0;
    const auto stays = [&](BlockId succ) { return loops_.contains(header, succ); };
    for (auto block = members_[header].rbegin(); block != members_[header].rend(); ++block) {
      if (loops_.innermost(*block) != header) return;
      const bool goes_on = hoist_in(*block, loops_.dominators.dominates(*block, latch));
      const std::vector<BlockId>& succs = f_.blocks[*block].succs;
      if (!goes_on || !std::ranges::all_of(succs, stays)) return;
    }
  }

  /// Whether every lane that enters the block reaches its end.
  bool hoist_in(BlockId block, bool always_runs) {
    for (const Value value : f_.blocks[block].insts) {
      if (may_change_anything(f_, value)) return false;
      if (!always_runs || !is_plain(f_, value, Op::load) || dwords_ + dwords(f_[value].type) > max_dwords) continue;
      unsigned steps = 0;
      if (!is_unchanged(value) || !has_invariant_args(value, steps)) continue;
      dwords_ += dwords(f_[value].type);
      raise(value);
    }
    return true;
  }

  [[nodiscard]] bool is_unchanged(Value load) const {
    const MemoryAccess& read = f_.memory[f_[load].aux].access;
    const auto overlaps = [&](Value store) {
      return may_overlap(read, f_.memory[f_[store].aux].access, info_.alias_domains);
    };
    // A slot's lifetime may start in the loop.
    if (read.space == Space::scratch || read.space == Space::flat) return false;
    return read.has(AccessFlag::invariant) ||
           (!writes_[header_].anything && std::ranges::none_of(writes_[header_].stores, overlaps));
  }

  [[nodiscard]] bool is_inside(Value value) const {
    return !is_floating(f_[value].op) && loops_.contains(header_, f_[value].block);
  }

  bool has_invariant_args(Value value, unsigned& steps) const {
    return std::ranges::all_of(f_.args(value), [&](Value arg) {
      return !is_inside(arg) ||
             (++steps <= max_address_steps && ir::is_pure(f_, arg) && has_invariant_args(arg, steps));
    });
  }

  /// The value stays in its old block's list too, until the end.
  void raise(Value value) {
    for (const Value arg : f_.args(value)) {
      if (is_inside(arg)) raise(arg);
    }
    raise_to(f_, value, preheader_);
    std::vector<Value>& list = f_.blocks[preheader_].insts;
    list.insert(list.end() - 1, value);
  }

  ir::Function& f_;
  const FunctionInfo& info_;
  NaturalLoops loops_;
  // By header.
  std::vector<Writes> writes_;
  std::vector<std::vector<BlockId>> members_;  ///< Its own blocks and its inner loops' headers, descending.
  // Of the loop in hand.
  BlockId header_ = 0;
  BlockId preheader_ = 0;
  unsigned dwords_ = 0;
};

/// Gives a block of its own to each edge from a branch into a loop. Returns whether there is a loop.
bool add_preheaders(ir::Function& function) {
  bool has_loop = false;
  const auto count = static_cast<BlockId>(function.blocks.size());
  for (BlockId block = 1; block < count; ++block) {
    if (std::ranges::max(function.blocks[block].preds) < block) continue;
    has_loop = true;
    for (uint32_t i = 0; i < function.blocks[block].preds.size(); ++i) {
      const BlockId pred = function.blocks[block].preds[i];
      if (pred < block && function.blocks[pred].succs.size() > 1) ir::split_edge(function, block, i);
    }
  }
  if (function.blocks.size() != count) ir::order_blocks(function);
  return has_loop;
}

}  // namespace

void hoist_loads(ir::Function& function, const ir::PassContext& context) {
  if (!function.unoptimised || function.blocks.size() == 1) return;
  ir::order_blocks(function);
  if (!add_preheaders(function)) return;
  LoadHoister(function, context.program.functions[function.index]).run();
  for (BlockId block = 0; block < function.blocks.size(); ++block)
    std::erase_if(function.blocks[block].insts, [&](Value value) { return function[value].block != block; });
}

}  // namespace comber::opt

#include "opt/duplicator.h"

#include <algorithm>
#include <unordered_map>

#include "ir/cfg.h"

namespace comber::opt {
namespace {

/// Makes every use of a region's value from outside it go through a phi.
class RegionCloser {
 public:
  RegionCloser(ir::Function& function, std::span<const BlockId> regions) : f_(function), regions_(regions) {}

  void run() {
    for (const ir::Block& block : f_.blocks) {
      for (const Value value : block.insts) close_uses(value);
    }
    // The new phis are users too, and the list grows.
    for (size_t i = 0; i < phis_.size(); ++i) close_uses(phis_[i]);
    for (const Value phi : phis_) {
      std::vector<Value>& list = f_.blocks[f_[phi].block].insts;
      list.insert(list.begin(), phi);
    }
  }

 private:
  static uint64_t key(uint32_t a, uint32_t b) { return uint64_t{a} << 32 | b; }

  [[nodiscard]] BlockId region_of(Value value) const {
    return is_floating(f_[value].op) ? no_block : regions_[f_[value].block];
  }

  void close_uses(Value user) {
    const BlockId home = f_[user].block;
    for (uint32_t i = 0; i < f_[user].arg_count; ++i) {
      const BlockId place = f_[user].op == Op::phi ? f_.blocks[home].preds[i] : home;
      Value value = f_.arg(user, i);
      while (region_of(value) != no_block && region_of(value) != regions_[place])
        value = phi_for(value, exit_above(place, region_of(value)));
      f_.args(user)[i] = value;
    }
  }

  /// The dominator of `block` whose own dominator is in the region.
  BlockId exit_above(BlockId block, BlockId region) {
    path_.clear();
    while (regions_[f_.blocks[block].dominator] != region) {
      if (const auto known = exits_.find(key(region, block)); known != exits_.end()) {
        block = known->second;
        break;
      }
      path_.push_back(block);
      block = f_.blocks[block].dominator;
    }
    for (const BlockId passed : path_) exits_.emplace(key(region, passed), block);
    return block;
  }

  Value phi_for(Value value, BlockId block) {
    const auto [entry, is_new] = made_.try_emplace(key(value, block));
    if (!is_new) return entry->second;
    const std::vector<Value> incoming(f_.blocks[block].preds.size(), value);
    phis_.push_back(f_.add({.op = Op::phi, .type = f_[value].type, .block = block}, incoming));
    return entry->second = phis_.back();
  }

  ir::Function& f_;
  std::span<const BlockId> regions_;
  std::unordered_map<uint64_t, BlockId> exits_;
  std::unordered_map<uint64_t, Value> made_;
  std::vector<Value> phis_;
  std::vector<BlockId> path_;
};

ir::Function& closed(ir::Function& function, std::span<const BlockId> regions) {
  RegionCloser(function, regions).run();
  return function;
}

}  // namespace

Duplicator::Duplicator(ir::Function& function, const ir::PassContext& context, std::vector<BlockId> regions)
    : f_(closed(function, regions)),
      regions_(std::move(regions)),
      members_(regions_.size()),
      b_(function, context.program.functions[function.index]),
      cloner_(function, b_) {
  for (BlockId block = 0; block < regions_.size(); ++block) {
    if (regions_[block] == no_block) continue;
    members_[regions_[block]].push_back(block);
    // The original may end up in one block with the iteration before it.
    for (const Value value : f_.blocks[block].insts) {
      if (is_memory(f_[value].op)) forget_local_facts(f_.memory[f_[value].aux]);
    }
  }
}

std::vector<BlockId> Duplicator::entries_of(BlockId first) const {
  std::vector<BlockId> entries = f_.blocks[first].preds;
  std::erase_if(entries, [&](BlockId pred) { return pred < regions_.size() && regions_[pred] == first; });
  return entries;
}

void Duplicator::copy_for(BlockId first, std::span<const BlockId> entries) {
  if (entries.empty()) return;
  cloner_.complete_phis(first);
  const BlockId copy = b_.new_block();
  b_.set_block(copy);
  std::vector<Value> incoming;
  for (const Value phi : ir::phis(f_, first)) {
    incoming.clear();
    for (const BlockId entry : entries) incoming.push_back(f_.arg(phi, ir::pred_index(f_, first, entry)));
    const bool varies = std::ranges::adjacent_find(incoming, std::not_equal_to()) != incoming.end();
    const Value joined = varies ? b_.phi(f_[phi].type) : incoming[0];
    if (varies) b_.set_phi_args(joined, incoming);
    cloner_.set(phi, joined);
  }
  for (const BlockId entry : entries) ir::redirect_edge(f_, entry, first, copy);
  cloner_.copy(members_[first]);
}

void Duplicator::finish() {
  cloner_.complete_phis();
  ir::order_blocks(f_);
}

bool may_duplicate(const ir::Function& function, Value value) {
  const ir::Inst& inst = function[value];
  if (inst.op == Op::inline_asm) return function.assembly[inst.aux].text.find(':') == std::string::npos;
  return inst.op != Op::call && inst.op != Op::call_indirect;
}

}  // namespace comber::opt

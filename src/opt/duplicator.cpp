#include "opt/duplicator.h"

#include <algorithm>
#include <unordered_map>

#include "ir/cfg.h"
#include "opt/cost.h"
#include "opt/restrict_scopes.h"
#include "support/preorder.h"

namespace comber::opt {
namespace {

/// Makes every use of a region's value from outside it go through a phi, or for a tuple through one per dword.
class RegionCloser {
 public:
  RegionCloser(ir::Function& function, std::span<const BlockId> regions)
      : f_(function),
        regions_(regions),
        order_(function.blocks.size(), [&](BlockId block) { return function.blocks[block].dominator; }) {
    for (BlockId block = 1; block < f_.blocks.size(); ++block) {
      const BlockId above = regions_[f_.blocks[block].dominator];
      if (above != no_block && above != regions_[block]) exits_.emplace_back(key(above, order_.number(block)), block);
    }
    std::ranges::sort(exits_);
  }

  void run() {
    for (const ir::Block& block : f_.blocks) {
      for (const Value value : block.insts) close_uses(value);
    }
    // The new phis are users too, and the list grows.
    for (size_t i = 0; i < phis_.size(); ++i) close_uses(phis_[i]);
    for (const Value value : phis_) list_of(value).insert(list_of(value).begin(), value);
    for (const Value value : concats_) {
      const auto position = static_cast<ptrdiff_t>(ir::phis(f_, f_[value].block).size());
      list_of(value).insert(list_of(value).begin() + position, value);
    }
    for (const Value value : extracts_) list_of(value).insert(list_of(value).end() - 1, value);
  }

 private:
  static uint64_t key(uint32_t a, uint32_t b) { return uint64_t{a} << 32 | b; }

  std::vector<Value>& list_of(Value value) { return f_.blocks[f_[value].block].insts; }

  [[nodiscard]] BlockId region_of(Value value) const {
    return is_floating(f_[value].op) ? no_block : regions_[f_[value].block];
  }

  void close_uses(Value user) {
    const BlockId def_block = f_[user].block;
    for (uint32_t i = 0; i < f_[user].arg_count; ++i) {
      const BlockId place = f_[user].op == Op::phi ? f_.blocks[def_block].preds[i] : def_block;
      Value value = f_.arg(user, i);
      while (region_of(value) != no_block && region_of(value) != regions_[place])
        value = phi_for(value, exit_above(place, region_of(value)));
      f_.args(user)[i] = value;
    }
  }

  /// The dominator of `block` whose own dominator is in the region.
  [[nodiscard]] BlockId exit_above(BlockId block, BlockId region) const {
    return std::prev(std::ranges::upper_bound(exits_, std::pair(key(region, order_.number(block)), no_block)))->second;
  }

  Value phi_for(Value value, BlockId block) {
    const auto [entry, is_new] = made_.try_emplace(key(value, block));
    if (!is_new) return entry->second;
    if (f_[value].type <= Type::b64) return entry->second = add_phi(value, block);
    std::vector<Value> parts;
    for (uint32_t i = 0; i < ir::dwords(f_[value].type); ++i) {
      const ir::Inst extract{.op = Op::extract, .type = Type::b32, .aux = i, .block = f_[value].block};
      extracts_.push_back(f_.add(extract, std::array{value}));
      parts.push_back(add_phi(extracts_.back(), block));
    }
    concats_.push_back(f_.add({.op = Op::concat, .type = f_[value].type, .block = block}, parts));
    return entry->second = concats_.back();
  }

  Value add_phi(Value value, BlockId block) {
    const std::vector<Value> incoming(f_.blocks[block].preds.size(), value);
    return phis_.emplace_back(f_.add({.op = Op::phi, .type = f_[value].type, .block = block}, incoming));
  }

  ir::Function& f_;
  std::span<const BlockId> regions_;
  Preorder order_;                                   ///< Of the dominator tree.
  std::vector<std::pair<uint64_t, BlockId>> exits_;  ///< Sorted by region, then in pre-order.
  std::unordered_map<uint64_t, Value> made_;
  // In no block's list yet.
  std::vector<Value> phis_;
  std::vector<Value> concats_;
  std::vector<Value> extracts_;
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
      cloner_(function, b_, {lasting_scopes(context.program.functions[function.index])}) {
  const uint64_t lasting = lasting_scopes(context.program.functions[function.index]);
  for (BlockId block = 0; block < regions_.size(); ++block) {
    if (regions_[block] == no_block) continue;
    members_[regions_[block]].push_back(block);
    // The original may be merged into one block with its copy, so it loses the alias facts of a single iteration too.
    for (const Value value : f_.blocks[block].insts) {
      if (is_memory(f_[value].op)) forget_local_facts(f_.memory[f_[value].aux], {lasting});
    }
  }
}

std::vector<BlockId> Duplicator::entries_of(BlockId first) const {
  std::vector<BlockId> entries(f_.blocks[first].preds.begin(), f_.blocks[first].preds.end());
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

bool may_define_name(const ir::Function& function, Value value) {
  if (function[value].op != Op::inline_asm) return false;
  const std::string& text = function.assembly[function[value].aux].text;
  return std::ranges::any_of(std::array{":", ".macro", ".equiv"},
                             [&](const char* mark) { return text.find(mark) != std::string::npos; });
}

bool may_duplicate(const ir::Function& function, Value value) {
  constexpr unsigned max_concat_dwords = 32;
  const ir::Inst& inst = function[value];
  return inst.op != Op::call && inst.op != Op::call_indirect && ir::dwords(inst.type) <= max_concat_dwords &&
         !may_define_name(function, value);
}

uint32_t copy_size(const ir::Function& function, BlockId block) {
  constexpr uint32_t free_per_instruction = 8;
  const std::vector<Value>& list = function.blocks[block].insts;
  uint32_t size = 0;
  for (const Value value : list) size += code_size(function, value);
  return std::max(size, static_cast<uint32_t>(list.size()) / free_per_instruction);
}

}  // namespace comber::opt

#include "interpret/plan.h"

#include <algorithm>
#include <utility>

namespace comber::interpret {
namespace {

using ir::BlockId;

constexpr uint32_t none = ~uint32_t{0};

/// The times at which a depth-first search enters and leaves each block.
class Search {
 public:
  explicit Search(const ir::Function& function) : entered_(function.blocks.size(), none), left_(entered_) {
    std::vector<std::pair<BlockId, size_t>> path{{0, function.blocks[0].succs.size()}};
    uint32_t clock = entered_[0] = 0;
    while (!path.empty()) {
      auto& [block, untried] = path.back();
      if (untried == 0) {
        left_[block] = ++clock;
        order_.push_back(block);
        path.pop_back();
      } else if (const BlockId next = function.blocks[block].succs[--untried]; entered_[next] == none) {
        entered_[next] = ++clock;
        path.emplace_back(next, function.blocks[next].succs.size());
      }
    }
    std::ranges::reverse(order_);
  }

  [[nodiscard]] bool is_below(BlockId block, BlockId top) const {
    return entered_[top] <= entered_[block] && left_[block] <= left_[top];
  }
  [[nodiscard]] const std::vector<BlockId>& reverse_post_order() const { return order_; }

 private:
  std::vector<uint32_t> entered_;
  std::vector<uint32_t> left_;
  std::vector<BlockId> order_;
};

/// Sorted by key, these are in the order of stops. A key has the ranks of the headers around a block, then its own.
struct Entry {
  std::vector<uint32_t> key;
  BlockId block;
  bool ends_cycle = false;
};

std::vector<Entry> sorted_entries(const ir::Function& function, const Search& search) {
  std::vector<std::vector<uint32_t>> keys(function.blocks.size());
  std::vector<Entry> entries;
  std::vector<BlockId> pending;
  uint32_t rank = 0;
  for (const BlockId header : search.reverse_post_order()) {
    keys[header].push_back(++rank);
    entries.push_back({keys[header], header});
    const Edges& preds = function.blocks[header].preds;
    if (std::ranges::none_of(preds, [&](BlockId pred) { return search.is_below(pred, header); })) continue;
    entries.push_back({keys[header], header, true});
    entries.back().key.push_back(none);
    for (pending.assign(preds.begin(), preds.end()); !pending.empty();) {
      const BlockId block = pending.back();
      pending.pop_back();
      if (!search.is_below(block, header) || (!keys[block].empty() && keys[block].back() == rank)) continue;
      keys[block].push_back(rank);
      pending.insert(pending.end(), function.blocks[block].preds.begin(), function.blocks[block].preds.end());
    }
  }
  std::ranges::sort(entries, {}, &Entry::key);
  return entries;
}

std::vector<Plan::Stop> find_stops(const ir::Function& function) {
  const Search search(function);
  const std::vector<Entry> entries = sorted_entries(function, search);
  std::vector<uint32_t> start(function.blocks.size());
  std::vector<uint32_t> cycle_end(function.blocks.size());
  for (uint32_t stop = 0; stop < entries.size(); ++stop)
    (entries[stop].ends_cycle ? cycle_end : start)[entries[stop].block] = stop;

  std::vector<Plan::Stop> stops;
  for (const Entry& entry : entries) {
    Plan::Stop& stop = stops.emplace_back(Plan::Stop{.next = {start[entry.block]}});
    if (entry.ends_cycle) continue;
    stop.block = entry.block;
    std::ranges::transform(function.blocks[entry.block].succs, stop.next.begin(), [&](BlockId successor) {
      return search.is_below(entry.block, successor) ? cycle_end[successor] : start[successor];
    });
  }
  return stops;
}

}  // namespace

Plan::Plan(const ir::Function& function) : stops(find_stops(function)), first_column(function.insts.size(), none) {
  const auto place = [&](ir::Value value) {
    if (first_column[value] != none) return;
    first_column[value] = std::exchange(column_count, column_count + dwords(function[value].type));
    if (function[value].op == ir::Op::constant) constants.push_back(value);
  };
  for (const ir::Block& block : function.blocks) {
    for (const ir::Value value : block.insts) {
      for (const ir::Value argument : function.args(value)) place(argument);
      place(value);
      if (function[value].op == ir::Op::lifetime_start) marked_slots.push_back(function[value].aux);
    }
  }
}

}  // namespace comber::interpret

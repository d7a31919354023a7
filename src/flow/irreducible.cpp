#include "flow/irreducible.h"

#include <algorithm>
#include <iterator>
#include <numeric>
#include <vector>

#include "flow/hub.h"
#include "ir/cfg.h"

namespace comber::flow {
namespace {

using ir::BlockId;
using Region = std::vector<BlockId>;

bool is_reducible(const ir::Function& function) {
  const ir::DominatorTree tree(function);
  for (BlockId block = 0; block < function.blocks.size(); ++block) {
    for (const BlockId succ : function.blocks[block].succs) {
      if (succ <= block && !tree.dominates(succ, block)) return false;
    }
  }
  return true;
}

/// Splits regions into strongly connected parts by Kosaraju's method, for which reverse post-order is the first pass.
class CycleFinder {
 public:
  explicit CycleFinder(const ir::Function& function) : function_(function), part_(function.blocks.size(), 0) {}

  /// The entries of each outermost cycle that has several.
  std::vector<Region> find() {
    Region everything(function_.blocks.size());
    std::iota(everything.begin(), everything.end(), 0);
    std::vector<Region> work{std::move(everything)};
    std::vector<Region> found;
    while (!work.empty()) {
      const Region region = std::move(work.back());
      work.pop_back();
      const uint32_t whole = part_[region[0]];
      // The first block is the region's only entry; without it, only inner cycles are left.
      part_[region[0]] = ++parts_;
      for (const BlockId first : region) {
        if (part_[first] != whole) continue;
        Region cycle = flood_backwards(first, whole);
        if (cycle.size() == 1) continue;
        Region entries = entries_of(cycle);
        if (entries.size() > 1) {
          found.push_back(with_siblings(cycle, std::move(entries)));
        } else {
          work.push_back(std::move(cycle));
        }
      }
    }
    return found;
  }

 private:
  Region flood_backwards(BlockId first, uint32_t whole) {
    Region cycle{first};
    part_[first] = ++parts_;
    for (size_t i = 0; i < cycle.size(); ++i) {
      for (const BlockId pred : function_.blocks[cycle[i]].preds) {
        if (part_[pred] != whole) continue;
        part_[pred] = parts_;
        cycle.push_back(pred);
      }
    }
    std::sort(cycle.begin(), cycle.end());
    return cycle;
  }

  [[nodiscard]] Region entries_of(const Region& cycle) const {
    Region entries;
    for (const BlockId block : cycle) {
      const Edges& preds = function_.blocks[block].preds;
      if (std::any_of(preds.begin(), preds.end(), [&](BlockId pred) { return part_[pred] != part_[block]; })) {
        entries.push_back(block);
      }
    }
    return entries;
  }

  /// A header for the entries alone leaves the other blocks that share their dominator to further headers inside it.
  /// In a state machine those are many, so one header takes them all.
  [[nodiscard]] Region with_siblings(const Region& cycle, Region entries) const {
    Region siblings;
    std::ranges::copy_if(cycle, std::back_inserter(siblings), [&](BlockId block) {
      return function_.blocks[block].dominator == function_.blocks[entries[0]].dominator;
    });
    return siblings.size() >= many_targets ? siblings : entries;
  }

  const ir::Function& function_;
  std::vector<uint32_t> part_;
  uint32_t parts_ = 0;
};

/// All entries have the same strict dominators, so only their phis need moving.
void add_dispatch_header(ir::Function& function, const Region& entries) {
  std::vector<Edge> edges;
  for (const BlockId entry : entries) {
    for (uint32_t position = 0; position < function.blocks[entry].preds.size(); ++position) {
      BlockId pred = function.blocks[entry].preds[position];
      // Both sides of a branch may be entries, and the hub needs to tell them apart.
      if (function.blocks[pred].succs.size() > 1) pred = ir::split_edge(function, entry, position);
      edges.push_back({pred, entry});
    }
  }
  const BlockId header = ir::add_block(function);
  route_through(function, {header, header}, edges);
}

}  // namespace

void make_reducible(ir::Function& function) {
  for (ir::order_blocks(function); !is_reducible(function); ir::order_blocks(function)) {
    for (const Region& entries : CycleFinder(function).find()) add_dispatch_header(function, entries);
  }
}

}  // namespace comber::flow

#include "opt/natural_loops.h"

#include <numeric>

namespace comber::opt {

NaturalLoops::NaturalLoops(const ir::Function& function)
    : dominators(function), parents_(function.blocks.size()), is_header_(function.blocks.size()) {
  const auto count = static_cast<BlockId>(function.blocks.size());
  // Inner loops come first, and each then stands for all its blocks.
  std::vector<BlockId> leaders(count);
  std::iota(leaders.begin(), leaders.end(), 0);
  const auto leader_of = [&](BlockId block) {
    while (leaders[block] != block) block = leaders[block] = leaders[leaders[block]];
    return block;
  };
  std::vector<BlockId> work;
  for (BlockId header = count; header-- > 1;) {
    for (const BlockId pred : function.blocks[header].preds) {
      if (pred < header) continue;
      is_header_[header] = true;
      is_reducible_ = is_reducible_ && dominators.dominates(header, pred);
      if (is_reducible_) work.push_back(pred);
    }
    while (!work.empty()) {
      const BlockId block = leader_of(work.back());
      work.pop_back();
      if (block == header) continue;
      parents_[block] = leaders[block] = header;
      work.insert(work.end(), function.blocks[block].preds.begin(), function.blocks[block].preds.end());
    }
  }
  nesting_ = Preorder(count, [&](BlockId block) { return parents_[block]; });
}

}  // namespace comber::opt

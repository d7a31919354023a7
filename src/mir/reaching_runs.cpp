#include "mir/reaching_runs.h"

#include <algorithm>

namespace comber::mir {

std::vector<BlockId> find_reaching_runs(const Function& function) {
  std::vector<BlockId> firsts(function.blocks.size());
  for (BlockId block = 1; block < firsts.size(); ++block) {
    BlockId first = block;
    const auto is_in_run = [&](BlockId succ) { return succ >= first && succ <= block; };
    while (first > 0) {
      const Edges& succs = function.blocks[first - 1].succs;
      if (std::none_of(succs.begin(), succs.end(), is_in_run)) break;
      first = firsts[first - 1];
    }
    firsts[block] = first;
  }
  return firsts;
}

}  // namespace comber::mir

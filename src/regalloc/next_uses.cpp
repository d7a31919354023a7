#include "regalloc/next_uses.h"

#include <utility>

namespace comber::regalloc {

using mir::Inst;
using mir::Value;

template <typename Visit>
void NextUses::for_each_use(Visit visit) const {
  const Layout& layout = live_.layout();
  for (mir::BlockId id = 0; id < function_.blocks.size(); ++id) {
    const std::vector<Inst>& insts = function_.blocks[id].insts;
    for (size_t i = phis_of(function_.blocks[id]).size(); i < insts.size(); ++i) {
      for_each_dword(function_.uses(insts[i]), [&](Value value) { visit(value, layout.read_point(id, i)); });
    }
    for_each_fed_phi(function_, layout, id, [&](const Inst& phi, uint32_t slot) {
      for_each_dword(function_.uses(phi).subspan(slot, 1), [&](Value value) { visit(value, layout.end(id) - 2); });
    });
  }
}

NextUses::NextUses(const mir::Function& function, const LiveRanges& live, isa::Bank bank)
    : function_(function), live_(live), bank_(bank), cursors_(function.banks.size()) {
  std::vector<uint32_t> counts(cursors_.size());
  for_each_use([&](Value value, Point) { ++counts[value]; });
  uint32_t total = 0;
  for (Value value = 0; value < cursors_.size(); ++value) {
    cursors_[value].use = total;
    total += std::exchange(counts[value], 0) + 1;
  }
  uses_.assign(total, 2 * live.layout().point_count());
  for_each_use([&](Value value, Point point) { uses_[cursors_[value].use + counts[value]++] = point; });
}

}  // namespace comber::regalloc

#include "regalloc/edits.h"

#include <algorithm>

namespace comber::regalloc {
namespace {

bool is_erased(const mir::Inst& inst) { return inst.pseudo == mir::Pseudo::none && inst.opcode == isa::Opcode{}; }

}  // namespace

void Edits::apply(mir::Function& function) {
  const auto earlier = [](const Insertion& a, const Insertion& b) { return a.place < b.place; };
  if (!std::is_sorted(insertions_.begin(), insertions_.end(), earlier)) {
    std::stable_sort(insertions_.begin(), insertions_.end(), earlier);
  }
  // Each block grows in place, from its end.
  for (size_t end = insertions_.size(); end > 0;) {
    size_t first = end - 1;
    while (first > 0 && insertions_[first - 1].block() == insertions_[first].block()) --first;
    std::vector<mir::Inst>& insts = function.blocks[insertions_[first].block()].insts;
    size_t unmoved = insts.size();
    insts.resize(unmoved + end - first);
    for (; end > first; --end) {
      const size_t index = insertions_[end - 1].index();
      mir::Inst* data = insts.data();
      std::move_backward(data + index, data + unmoved, data + unmoved + (end - first));
      unmoved = index;
      data[index + (end - first) - 1] = insts_[insertions_[end - 1].inst];
    }
  }
  insertions_.clear();
  insts_.clear();
  for (const mir::BlockId block : swept_) std::erase_if(function.blocks[block].insts, is_erased);
  swept_.clear();
}

}  // namespace comber::regalloc

#include "emu/coherence/shadow.h"

#include <bit>

namespace comber::emu {

Shadow::Page& Shadow::prepare(uint64_t address, uint64_t end) {
  constexpr uint64_t coarsest = 16;
  const uint64_t number = address >> page_shift;
  const uint32_t shift = std::countr_zero(address | end | coarsest);
  Page& page = pages_[number];
  recent_[number % recent_.size()] = &page;
  if (!page.cells.empty() && page.granule_shift <= shift) return page;

  std::vector<Cell> cells(page_bytes >> shift);
  for (size_t index = 0; !page.cells.empty() && index < cells.size(); ++index)
    cells[index] = page.cells[index >> (page.granule_shift - shift)];
  cell_count_ += cells.size() - page.cells.size();
  return page = {number, (1U << shift) - 1, shift, std::move(cells)};
}

void Shadow::clear() {
  pages_.clear();
  recent_.fill(nullptr);
  cell_count_ = 0;
}

}  // namespace comber::emu

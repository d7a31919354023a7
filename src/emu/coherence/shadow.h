#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "emu/coherence/history.h"

namespace comber::emu {

/// A time, with a lane in the low bits. For a scalar load, the lane is the number of a dword.
using Stamp = uint32_t;
inline constexpr unsigned lane_bits_of_stamp = 6;
constexpr Stamp make_stamp(Time time, unsigned lane = 0) { return time << lane_bits_of_stamp | lane; }
constexpr Time time_of(Stamp stamp) { return stamp >> lane_bits_of_stamp; }
constexpr unsigned lane_of(Stamp stamp) { return stamp % (1U << lane_bits_of_stamp); }

/// Who touched each byte of an address space last. A page has one cell for 16 bytes, until a finer access splits them.
class Shadow {
 public:
  struct Cell {
    Stamp write = 0;
    Stamp read = 0;
    Stamp earlier_read = 0;  ///< In an earlier turn, so most likely by another wave.
  };

  Shadow() = default;
  Shadow(const Shadow&) = delete;
  Shadow& operator=(const Shadow&) = delete;

  /// Calls `visit(cell, address)` for the cells of a range.
  template <typename Visit>
  [[gnu::always_inline]] void for_cells(uint64_t address, unsigned size, Visit visit) {
    for (const uint64_t end = address + size; address != end;) {
      Page* page = recent_[(address >> page_shift) % recent_.size()];
      if (page == nullptr || page->number != address >> page_shift || ((address | end) & page->granule_mask) != 0)
        page = &prepare(address, end);
      const uint64_t stop = std::min(end, (page->number + 1) << page_shift);
      const uint64_t granule = page->granule_mask + 1;
      for (Cell* cell = &page->cells[address % page_bytes >> page->granule_shift]; address != stop; address += granule)
        visit(*cell++, address);
    }
  }

  [[nodiscard]] size_t cell_count() const { return cell_count_; }
  void clear();

 private:
  static constexpr unsigned page_shift = 10;
  static constexpr uint64_t page_bytes = 1 << page_shift;

  struct Page {
    uint64_t number = 0;
    uint32_t granule_mask = 0;
    uint32_t granule_shift = 0;
    std::vector<Cell> cells;
  };

  /// The page of an address, with cells that are fine enough for the access.
  Page& prepare(uint64_t address, uint64_t end);

  std::unordered_map<uint64_t, Page> pages_;
  std::array<Page*, 512> recent_{};
  size_t cell_count_ = 0;
};

}  // namespace comber::emu

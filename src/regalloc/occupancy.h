#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "regalloc/ranges.h"

namespace comber::regalloc {

/// One bit per register of a bank. Only the words that the bank needs are meaningful.
struct RegisterBits {
  std::array<uint64_t, 17> words{};  ///< The last word lets a shift read past the widest bank.

  [[nodiscard]] bool test(uint32_t index) const { return (words[index / 64] >> (index % 64) & 1) != 0; }
};

/// Which registers of one bank are promised to somebody at each point: a tree over the points, eight children to a
/// node, so that a question about a range is answered for all registers at once.
class Occupancy {
 public:
  Occupancy() = default;
  Occupancy(Point point_count, uint32_t registers);

  [[nodiscard]] uint32_t words() const { return words_; }
  /// Registers count from the bank's first; those beyond the last word are ignored.
  void take(uint32_t first, uint32_t count, Range range);
  /// Adds the registers that are taken anywhere in `range`.
  void collect(Range range, RegisterBits& taken) const;

 private:
  template <typename Inside, typename Above>
  void walk(Range range, Inside inside, Above above) const;

  template <size_t Pairs>
  void collect_pairs(Range range, RegisterBits& taken) const;

  uint32_t words_ = 0;
  uint32_t levels_ = 0;
  std::array<uint32_t, 12> first_node_{};
  std::vector<uint64_t> somewhere_;   ///< Per node: taken at some point below it.
  std::vector<uint64_t> throughout_;  ///< Per node above the leaves: taken by a range that covers it.
};

}  // namespace comber::regalloc

#pragma once

#include <array>
#include <span>
#include <vector>

#include "mir/function.h"
#include "sched/block_ends.h"

namespace comber::sched {

/// The values that are live at a point, as it moves up through a block.
class LiveValues {
 public:
  explicit LiveValues(const mir::Function& function);

  /// Puts the point at the end of the block. `contains` then answers only for values that the block names.
  void start(mir::BlockId block);
  /// Moves the point above these instructions, and returns the highest pressure met.
  Pressure pass(std::span<const mir::Inst> insts);

  [[nodiscard]] bool contains(mir::Value value) const { return stamps_[value] == stamp_; }
  [[nodiscard]] Pressure pressure() const { return pressure_; }
  [[nodiscard]] Pressure size_of(mir::Value value) const {
    return sizes_[static_cast<unsigned>(function_.banks[value])];
  }

 private:
  const mir::Function& function_;
  std::array<Pressure, 3> sizes_;
  const BlockEnds ends_;
  std::vector<uint32_t> stamps_;
  uint32_t stamp_ = 1;
  Pressure pressure_;
};

}  // namespace comber::sched

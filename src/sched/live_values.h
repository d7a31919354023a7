#pragma once

#include <array>
#include <span>
#include <vector>

#include "mir/function.h"
#include "sched/graph.h"

namespace comber::sched {

/// The values that are live at a point, as it moves up through a block.
class LiveValues {
 public:
  explicit LiveValues(const mir::Function& function);

  void start(std::span<const mir::Value> live_out);
  /// Moves the point above these instructions, and returns the highest pressure met.
  Pressure pass(std::span<const mir::Inst> insts);

  [[nodiscard]] bool contains(mir::Value value) const { return stamps_[value] == stamp_; }
  [[nodiscard]] Pressure pressure() const { return pressure_; }
  [[nodiscard]] Pressure size_of(mir::Value value) const {
    return sizes_[static_cast<unsigned>(function_.banks[value])];
  }

 private:
  /// Returns how many of the operand's values changed.
  int mark(const mir::Operand& operand, uint32_t stamp);

  const mir::Function& function_;
  std::array<Pressure, 3> sizes_;
  std::vector<uint32_t> stamps_;
  uint32_t stamp_ = 1;
  Pressure pressure_;
};

}  // namespace comber::sched

#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <vector>

#include "sched/sched_units.h"

namespace comber::sched {

/// Looks a short way ahead of a unit, after allocation, for an instruction that may come before it.
class Window {
 public:
  explicit Window(const mir::Function& function) : function_(function) {}

  /// Follows the instructions that stay behind. The first reader of a load passes no memory instruction, which its wait
  /// would hold back.
  void pass(const mir::Inst& inst);

  /// The index of the first unit in [from + 1, from + reach] that is one instruction, may pass all those from `from`
  /// on, and satisfies `wanted`; or zero.
  template <typename Wanted>
  size_t find(const mir::Block& block, std::span<const SchedUnit> units, size_t from, size_t reach, Wanted wanted) {
    start();
    for (size_t index = from + 1; index <= from + reach && index < units.size() && skip(block, units[index - 1]);
         ++index) {
      if (may_pass(block, units[index]) && wanted(block.insts[units[index].first])) return index;
    }
    return 0;
  }

  /// Moves the unit at `index` to `to`, which is earlier.
  static void hoist(mir::Block& block, std::span<SchedUnit> units, size_t index, size_t to);

 private:
  void start();
  /// Tells whether anything may pass the unit.
  bool skip(const mir::Block& block, const SchedUnit& unit);
  [[nodiscard]] bool may_pass(const mir::Block& block, const SchedUnit& unit) const;

  const mir::Function& function_;
  /// Per register: `stamp_` if a skipped unit reads it, and one more if it writes it.
  std::vector<uint32_t> marks_;
  std::array<bool, isa::reg::end> loading_{};
  uint32_t stamp_ = 0;
  bool skipped_memory_ = false;
};

}  // namespace comber::sched

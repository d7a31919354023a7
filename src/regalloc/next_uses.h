#pragma once

#include <vector>

#include "regalloc/ranges.h"

namespace comber::regalloc {

/// Calls `visit` with each phi that `block` feeds, and the index of its source.
template <typename Visit>
void for_each_fed_phi(const mir::Function& function, const Layout& layout, mir::BlockId block, Visit visit) {
  const Edges& succs = function.blocks[block].succs;
  for (size_t edge = 0; edge < succs.size(); ++edge) {
    for (const mir::Inst& phi : phis_of(function.blocks[succs[edge]])) visit(phi, layout.phi_slot(block, edge));
  }
}

/// When each value of one bank is read next, and whether it is still live. The points asked about a value must ascend.
class NextUses {
 public:
  NextUses(const mir::Function& function, const LiveRanges& live, isa::Bank bank);

  [[nodiscard]] bool is_ours(const mir::Operand& operand) const {
    return operand.is_value() && function_.banks[operand.id] == bank_;
  }
  template <typename Visit>
  void for_each_dword(std::span<const mir::Operand> operands, Visit visit) const {
    for (const mir::Operand& operand : operands) {
      if (!is_ours(operand)) continue;
      for (mir::Value value = operand.id; value < operand.id + operand.count; ++value) visit(value);
    }
  }

  /// A point beyond the function if there is none.
  Point next_use(mir::Value value, Point from) {
    uint32_t& next = cursors_[value].use;
    while (uses_[next] < from) ++next;
    return uses_[next];
  }

  bool is_live(mir::Value value, Point point) {
    const std::span<const Range> ranges = live_.of(value);
    uint32_t& at = cursors_[value].range;
    while (at < ranges.size() && ranges[at].end <= point) ++at;
    return at < ranges.size() && ranges[at].start <= point;
  }

 private:
  struct Cursor {
    uint32_t use = 0;  ///< Into `uses_`.
    uint32_t range = 0;
  };

  template <typename Visit>
  void for_each_use(Visit visit) const;

  const mir::Function& function_;
  const LiveRanges& live_;
  isa::Bank bank_;
  std::vector<Cursor> cursors_;
  std::vector<Point> uses_;  ///< Each value's ascend, and end with a point beyond the function.
};

}  // namespace comber::regalloc

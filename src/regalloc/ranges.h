#pragma once

#include <span>
#include <vector>

#include "regalloc/layout.h"
#include "regalloc/registers.h"

namespace comber::regalloc {

/// The points from `start` up to, but without, `end`.
struct Range {
  Point start = 0;
  Point end = 0;
};

/// Registers that the code names, or that a call changes, and when.
struct FixedRange {
  RegisterRun run;
  Range range;
};

/// Where each value of one side is live. A result that nobody reads is live at one point. A value is never live above
/// its definition, which need not dominate its uses. Loops that a value crosses cost one step each.
class LiveRanges {
 public:
  LiveRanges(const mir::Function& function, const mir::PassContext& context, Side side);

  [[nodiscard]] const Layout& layout() const { return layout_; }
  /// Disjoint and ascending; empty for a value of the other side, or one that nothing defines.
  [[nodiscard]] std::span<const Range> of(mir::Value value) const {
    return {ranges_.data() + firsts_[value], firsts_[value + 1] - firsts_[value]};
  }
  /// Those that have ranges, in ascending order.
  [[nodiscard]] std::span<const mir::Value> values() const { return values_; }
  [[nodiscard]] size_t range_count() const { return ranges_.size(); }
  /// The indices of the block's instructions that have values or registers of this side.
  [[nodiscard]] std::span<const uint32_t> involved(mir::BlockId block) const {
    return {involved_.data() + first_involved_[block], first_involved_[block + 1] - first_involved_[block]};
  }
  /// In the order of their starts.
  [[nodiscard]] std::span<const FixedRange> fixed() const { return fixed_; }

  /// Per point, how many of the file's registers in `bank` the fixed ranges take.
  [[nodiscard]] std::vector<int32_t> fixed_pressure(const RegisterFile& file, isa::Bank bank) const;
  /// Its differences from point to point.
  [[nodiscard]] std::vector<int32_t> fixed_changes(const RegisterFile& file, isa::Bank bank) const;
  /// The fixed pressure with the live values added.
  [[nodiscard]] std::vector<int32_t> pressure(const mir::Function& function, const RegisterFile& file,
                                              isa::Bank bank) const;

 private:
  class Builder;

  Layout layout_;
  WorkVector<mir::Value> values_;
  WorkVector<Range> ranges_;
  WorkVector<uint32_t> firsts_;
  WorkVector<FixedRange> fixed_;
  WorkVector<uint32_t> involved_;
  WorkVector<uint32_t> first_involved_{0};
};

}  // namespace comber::regalloc

#pragma once

#include <span>
#include <vector>

#include "regalloc/inactive_lanes.h"
#include "regalloc/ranges.h"

namespace comber::regalloc {

using WebId = uint32_t;
inline constexpr WebId no_web = ~WebId{0};

/// Values that share one register, because they are never live together or are copies of each other.
struct Web {
  uint32_t first_range = 0;
  uint32_t range_count = 0;
  uint32_t bundle = 0;
  Location home = nowhere;
  isa::Bank bank = isa::Bank::sgpr;
};

/// Webs that belong in consecutive registers.
struct Bundle {
  WebId first = 0;
  uint16_t width = 0;
  uint8_t alignment = 1;
  uint8_t residue = 0;  ///< Of the first web's register, modulo the alignment.
  bool has_phi = false;
  Range hull;
};

/// The values of one side, joined so that as many copies as possible vanish.
///
/// Wide operands make the first bundles. Tied sources, accumulators, reg_sequences and phis then join them, inner loops
/// first, wherever offsets, alignment, live ranges and inactive lanes agree. A tied source always joins its result.
class Bundles {
 public:
  Bundles(const mir::Function& function, const LiveRanges& live, Side side);

  /// The dwords of a wide operand have consecutive webs, unless it is a source of a reg_sequence or a phi.
  [[nodiscard]] WebId web_of(mir::Value value) const { return web_of_[value]; }
  /// Disjoint and ascending. Two ranges touch where the web's contents change.
  [[nodiscard]] std::span<const Range> ranges_of(WebId web) const {
    return {ranges_.data() + webs[web].first_range, webs[web].range_count};
  }
  [[nodiscard]] const Bundle& bundle_of(WebId web) const { return bundles[webs[web].bundle]; }

  /// The most registers of a bank that webs and fixed ranges take at once; copies that share a web count once.
  [[nodiscard]] uint32_t peak_pressure(const LiveRanges& live, const RegisterFile& file, isa::Bank bank) const;

  WorkVector<Web> webs;
  WorkVector<Bundle> bundles;
  /// Per web, and per register that the code names. Both are empty if no lane waits during an unmasked write.
  std::vector<InactiveUse> inactive_uses;
  std::vector<InactiveUse> named_inactive_uses;

 private:
  class Builder;

  WorkVector<WebId> web_of_;
  WorkVector<Range> ranges_;
};

}  // namespace comber::regalloc

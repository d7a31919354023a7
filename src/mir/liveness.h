#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "mir/function.h"

namespace comber::mir {

enum class LiveBanks : uint8_t { all, scalar, vector };

/// The values, a dword each, that are live at the ends of blocks, on whichever graph the function has.
///
/// A phi's result is not live into its block, and its source is live out of that source's predecessor. A value is
/// never live above the block that defines it. Reordering instructions inside blocks keeps the result true.
/// Costs the size of the function plus the size of the sets.
class Liveness {
 public:
  explicit Liveness(const Function& function, LiveBanks banks = LiveBanks::all);

  /// In ascending order.
  [[nodiscard]] std::span<const Value> live_in(BlockId block) const { return list(2 * block); }
  [[nodiscard]] std::span<const Value> live_out(BlockId block) const { return list(2 * block + 1); }

 private:
  [[nodiscard]] std::span<const Value> list(uint32_t index) const {
    return {values_.data() + starts_[index], starts_[index + 1] - starts_[index]};
  }

  std::vector<Value> values_;
  std::vector<uint32_t> starts_;
};

}  // namespace comber::mir

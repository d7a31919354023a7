#include "interpret/access_facts.h"

#include <algorithm>

#include "support/bits.h"
#include "support/error.h"

namespace comber::interpret {

void AccessFacts::check_base(const MemoryAccess& access, uint64_t visit, Lanes lanes,
                             const PerLane<uint64_t>& addresses) {
  if (access.base == 0) return;
  Base& base = bases_[{access.base, access.space}];
  if (std::exchange(base.visit, visit) != visit) base.lanes = 0;
  const bool is_short = access.space == Space::lds || access.space == Space::gds || access.space == Space::scratch ||
                        access.space == Space::buffer;
  for (const unsigned lane : EachLane{lanes}) {
    const uint64_t address = (addresses[lane] - access.displacement) & low_mask(is_short ? 32 : 64);
    if (has_lane(base.lanes, lane) && base.addresses[lane] != address) {
      fail(
          "`base` and `displacement` are untrue in lane {}: this access puts the base at {:#x}, an earlier one at "
          "{:#x}",
          lane, address, base.addresses[lane]);
    }
    base.addresses[lane] = address;
  }
  base.lanes |= lanes;
}

void AccessFacts::check_ranges(const MemoryAccess& access, Lanes lanes, const PerLane<uint64_t>& addresses) {
  if (!access.has(AccessFlag::known_range) || (access.object == 0 && access.space != Space::lds)) return;
  PerLane<Starts>& all = starts_[{access.object, access.space}];
  for (const unsigned lane : EachLane{lanes}) {
    Starts& starts = all[is_kernel_ ? 0 : lane];
    if (access.object == 0) starts = {0, 0};
    const auto address = static_cast<int64_t>(addresses[lane]);
    starts.least = std::max(starts.least, address + access.bytes - access.end);
    starts.most = std::min(starts.most, address - access.begin);
    if (starts.least > starts.most) {
      fail("`known_range` is untrue of this access or an earlier one: lane {} is at {:#x}, outside bytes {} to {}",
           lane, address, access.begin, access.end);
    }
  }
}

void check_object(const MemoryAccess& access, uint32_t activation, unsigned lane, std::span<Mark> marks) {
  if (access.object == 0) return;
  const bool stores = access.has(AccessFlag::store);
  for (Mark& mark : marks) {
    const bool is_ours = mark.activation == activation;
    if (is_ours && mark.named != access.object && (stores || mark.changed_as_named)) {
      fail("`object` is untrue: lane {} reaches a byte of object {} as object {}", lane, uint32_t{mark.named},
           access.object);
    }
    mark.changed_as_named = stores || (is_ours && mark.changed_as_named);
    mark.activation = activation;
    mark.named = access.object;
  }
}

}  // namespace comber::interpret

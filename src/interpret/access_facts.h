#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <utility>

#include "interpret/memory.h"

namespace comber::interpret {

/// Holds the memory operands of one activation against the accesses that it makes. Each check fails if it is untrue.
///
/// The IR does not say where a numbered object or a base is. So the checks ask what passes rely on: that some place for
/// it agrees with all accesses so far.
class AccessFacts {
 public:
  explicit AccessFacts(bool is_kernel) : is_kernel_(is_kernel) {}

  /// `base` and `displacement`. `visit` tells one run of a block from another.
  void check_base(const MemoryAccess& access, uint64_t visit, Lanes lanes, const PerLane<uint64_t>& addresses);
  /// `known_range`, for an address inside the space that the lane has reached.
  void check_ranges(const MemoryAccess& access, Lanes lanes, const PerLane<uint64_t>& addresses);
  /// A dynamic allocation is a new object under an old number.
  void forget_ranges() { starts_.clear(); }

 private:
  struct Base {
    uint64_t visit = 0;
    Lanes lanes = 0;
    PerLane<uint64_t> addresses;
  };
  /// Where an object may start.
  struct Starts {
    int64_t least = INT64_MIN;
    int64_t most = INT64_MAX;
  };
  using Key = std::pair<uint32_t, Space>;

  bool is_kernel_;  ///< Its objects start at the same address in all lanes.
  std::map<Key, Base> bases_;
  std::map<Key, PerLane<Starts>> starts_;
};

/// `object`: records it in the marks of the bytes, and fails if one that is written has two.
void check_object(const MemoryAccess& access, uint32_t activation, unsigned lane, std::span<Mark> marks);

}  // namespace comber::interpret

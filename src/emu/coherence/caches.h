#pragma once

#include <cstdint>

#include "emu/machine/step.h"
#include "support/flags.h"

namespace comber::emu {

/// How far apart two waves may run, wherever the hardware places them.
enum class Distance : uint8_t { compute_unit, workgroup, agent };

/// The caches that hardware does not keep coherent.
enum class Cache : uint8_t {
  none = 0,
  scalar = 1,
  vector = 2,  ///< A compute unit's own: L1 on gfx9, and L0 later.
  outer = 4,   ///< One that some workgroups share: L1 on RDNA, and L2 where a chip has several.
};
COMBER_FLAGS(Cache)

/// What an instruction's cache bits, or its opcode, ask of the caches.
struct CacheUse {
  Cache bypassed = Cache::none;  ///< By a load; or invalidated.
  /// How far away a store is seen once it has finished, or a write-back makes others seen.
  Distance reach = Distance::agent;
  bool is_scoped = false;  ///< It has bits that only atomic and volatile accesses get.
};

/// A chip's caches, from "Memory Model" in LLVM's AMDGPU usage guide.
class Caches {
 public:
  explicit Caches(const isa::Target& target);

  /// Between two waves of a workgroup.
  [[nodiscard]] Distance within_group() const { return within_group_; }
  /// Whether the waves of a workgroup see one another's vector accesses in the order of their issue.
  [[nodiscard]] bool is_in_order() const;
  /// Whether a store stays in the outer cache until it is written back, unless its bits say otherwise.
  [[nodiscard]] bool holds_stores() const;
  /// Those that may hold an old copy of what a wave this far away has written.
  [[nodiscard]] Cache between(const Step& load, Distance distance) const;
  /// Those that all waves of a workgroup go through.
  [[nodiscard]] Cache shared_by_group() const;

  [[nodiscard]] CacheUse of_access(const Step& step) const;
  [[nodiscard]] Cache invalidated_by(const Step& step) const;
  /// Whether it writes back the outer cache.
  [[nodiscard]] bool writes_back(const Step& step) const;

  enum class Design : uint8_t;

 private:
  [[nodiscard]] Cache named_by_bits(const Step& step) const;

  Design design_;
  Distance within_group_;
  bool is_split_;
};

inline bool is_scalar(const Step& step) { return step.row->unit == isa::Unit::smem; }

}  // namespace comber::emu

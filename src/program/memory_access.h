#pragma once

#include <cstdint>
#include <span>

#include "support/flags.h"

namespace comber {

/// Where an access goes. `buffer` is global memory through a descriptor; `constant` never changes during a launch.
enum class Space : uint8_t { flat, global, gds, lds, constant, scratch, buffer };
enum class Ordering : uint8_t { not_atomic, unordered, monotonic, acquire, release, acq_rel, seq_cst };
enum class Scope : uint8_t { single_thread, wavefront, workgroup, cluster, agent, system };

enum class AccessFlag : uint16_t {
  none = 0,
  load = 1 << 0,
  store = 1 << 1,
  is_volatile = 1 << 2,
  nontemporal = 1 << 3,
  invariant = 1 << 4,          ///< Nothing in this launch writes the location before this load.
  one_address_space = 1 << 5,  ///< A `-one-as` scope: it orders only its own address space.
  known_range = 1 << 6,        ///< All lanes stay inside [begin, end) of `object`.
  no_fine_grained = 1 << 7,
  no_remote = 1 << 8,
  ignore_denormal_mode = 1 << 9,
  not_scratch = 1 << 10,      ///< A flat access that cannot reach scratch.
  fences_only_lds = 1 << 11,  ///< A fence limited by `amdgpu-synchronize-as`.
  fences_only_global = 1 << 12,
  awaited_by_mark = 1 << 13,  ///< The LDS side of a transfer that only `wait.asyncmark` waits for.
};
COMBER_FLAGS(AccessFlag)

/// One memory operand. Import makes it once; it stays with the instruction down to the machine IR.
/// A transfer to or from LDS has two: the load, then the store. A fence has one that neither loads nor stores.
struct MemoryAccess {
  Space space = Space::flat;
  Ordering ordering = Ordering::not_atomic;
  Scope scope = Scope::system;
  uint8_t align_log2 = 0;  ///< Of the whole address.
  AccessFlag flags = AccessFlag::none;
  uint16_t bytes = 0;  ///< Per lane.
  /// Zero if unknown. Different objects never overlap: variables, stack slots, noalias arguments.
  uint32_t object = 0;
  int32_t begin = 0;  ///< With `known_range`; in LDS and with no object, absolute addresses.
  int32_t end = 0;
  /// Zero if unknown. In one block, accesses with the same base lie at `displacement` from the same lane address.
  uint32_t base = 0;
  int32_t displacement = 0;
  /// Zero if unknown. The scalar type of C's aliasing rule; see `types_differ`.
  uint32_t scalar_type = 0;
  uint64_t alias_scopes = 0;  ///< One bit per scope of the function.
  uint64_t noalias_scopes = 0;

  [[nodiscard]] bool has(AccessFlag flag) const { return has_any(flags, flag); }
  [[nodiscard]] bool is_atomic() const { return ordering != Ordering::not_atomic; }
  bool operator==(const MemoryAccess&) const = default;
};

/// The scopes of one alias domain.
struct AliasDomain {
  uint64_t scopes = 0;
  bool per_iteration = false;  ///< They are declared in a loop, and say nothing of different iterations.
};

/// Whether C's aliasing rule forbids a load to read what a store wrote. The low bit names the language's tree of types.
/// It holds until accesses are merged, and says nothing of their order, since a store may change its bytes' type.
inline bool types_differ(const MemoryAccess& a, const MemoryAccess& b) {
  return a.scalar_type != 0 && b.scalar_type != 0 && a.scalar_type != b.scalar_type &&
         (a.scalar_type & 1) == (b.scalar_type & 1);
}

/// Whether any lane of `a` may touch a byte that any lane of `b` touches, in any iteration of any loop.
bool may_overlap(const MemoryAccess& a, const MemoryAccess& b, std::span<const AliasDomain> domains);

/// Whether two accesses may touch the same byte in the same lane, in one run of their block. That decides their order,
/// since lanes communicate only through fences and barriers.
bool may_alias(const MemoryAccess& a, const MemoryAccess& b, std::span<const AliasDomain> domains);

}  // namespace comber

#include "support/memory_access.h"

namespace comber {
namespace {

bool is_device_memory(Space space) {
  return space == Space::global || space == Space::constant || space == Space::buffer;
}

bool spaces_overlap(Space a, Space b) {
  if (a == b) return true;
  if (a == Space::gds || b == Space::gds) return false;
  return a == Space::flat || b == Space::flat || (is_device_memory(a) && is_device_memory(b));
}

/// True if, in some domain, `other` is declared apart from every scope that `access` belongs to.
bool excluded_by_scopes(const MemoryAccess& access, const MemoryAccess& other, std::span<const uint64_t> domains) {
  if ((access.alias_scopes & other.noalias_scopes) == 0) return false;
  for (const uint64_t domain : domains) {
    const uint64_t scopes = access.alias_scopes & domain;
    if (scopes != 0 && (scopes & ~other.noalias_scopes) == 0) return true;
  }
  return false;
}

bool ranges_are_apart(const MemoryAccess& a, const MemoryAccess& b) {
  const bool same_origin = a.object == b.object && a.space == b.space && (a.object != 0 || a.space == Space::lds);
  return same_origin && a.has(AccessFlag::known_range) && b.has(AccessFlag::known_range) &&
         (a.end <= b.begin || b.end <= a.begin);
}

}  // namespace

bool may_overlap(const MemoryAccess& a, const MemoryAccess& b, std::span<const uint64_t> domains) {
  if (!spaces_overlap(a.space, b.space)) return false;
  if (a.object != 0 && b.object != 0 && a.object != b.object) return false;
  return !ranges_are_apart(a, b) && !excluded_by_scopes(a, b, domains) && !excluded_by_scopes(b, a, domains);
}

bool may_alias(const MemoryAccess& a, const MemoryAccess& b, std::span<const uint64_t> domains) {
  if (a.base != 0 && a.base == b.base && a.space == b.space) {
    const int64_t distance = int64_t{b.displacement} - a.displacement;
    if (distance >= a.bytes || -distance >= b.bytes) return false;
  }
  return may_overlap(a, b, domains);
}

}  // namespace comber

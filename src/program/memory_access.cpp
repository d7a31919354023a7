#include "program/memory_access.h"

#include <algorithm>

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

/// True if `other` is declared apart from every scope of the domain that `access` belongs to.
bool is_excluded(const MemoryAccess& access, const MemoryAccess& other, AliasDomain domain) {
  const uint64_t scopes = access.alias_scopes & domain.scopes;
  return scopes != 0 && (scopes & ~other.noalias_scopes) == 0;
}

bool scopes_are_apart(const MemoryAccess& a, const MemoryAccess& b, std::span<const AliasDomain> domains,
                      bool same_iteration) {
  if (((a.alias_scopes & b.noalias_scopes) | (b.alias_scopes & a.noalias_scopes)) == 0) return false;
  return std::ranges::any_of(domains, [&](AliasDomain domain) {
    return (same_iteration || !domain.per_iteration) && (is_excluded(a, b, domain) || is_excluded(b, a, domain));
  });
}

bool ranges_are_apart(const MemoryAccess& a, const MemoryAccess& b) {
  const bool same_origin = a.object == b.object && a.space == b.space && (a.object != 0 || a.space == Space::lds);
  return same_origin && a.has(AccessFlag::known_range) && b.has(AccessFlag::known_range) &&
         (a.end <= b.begin || b.end <= a.begin);
}

bool places_overlap(const MemoryAccess& a, const MemoryAccess& b) {
  if (!spaces_overlap(a.space, b.space)) return false;
  return (a.object == 0 || b.object == 0 || a.object == b.object) && !ranges_are_apart(a, b);
}

}  // namespace

bool may_overlap(const MemoryAccess& a, const MemoryAccess& b, std::span<const AliasDomain> domains) {
  return places_overlap(a, b) && !scopes_are_apart(a, b, domains, /*same_iteration=*/false);
}

bool may_alias(const MemoryAccess& a, const MemoryAccess& b, std::span<const AliasDomain> domains) {
  if (a.base != 0 && a.base == b.base && a.space == b.space) {
    const int64_t distance = int64_t{b.displacement} - a.displacement;
    if (distance >= a.bytes || -distance >= b.bytes) return false;
  }
  return places_overlap(a, b) && !scopes_are_apart(a, b, domains, /*same_iteration=*/true);
}

}  // namespace comber

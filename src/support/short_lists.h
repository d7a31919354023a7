#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <type_traits>
#include <vector>

// For the innermost loops of passes, where these two costs show in profiles.
namespace comber {

/// push_back for a small struct that was just put together. push_back wants its address, so the fields would go to the
/// stack one by one and be read back whole, which stalls the processor.
template <typename T, typename Allocator>
[[gnu::always_inline]] inline T& append(std::vector<T, Allocator>& list, const std::type_identity_t<T>& item) {
  return list.emplace_back() = item;
}

/// Visits each item in order, the last perhaps several times. Up to three items take no branch that depends on their
/// number, which the processor cannot predict from one instruction's operands to the next.
template <typename T, typename Visit>
[[gnu::always_inline]] inline void visit_at_least_once(std::span<T> items, Visit visit) {
  if (items.empty()) return;
  const size_t last = items.size() - 1;
  visit(items[0]);
  visit(items[last != 0 ? 1 : 0]);
  visit(items[std::min<size_t>(last, 2)]);
#pragma GCC unroll 1
  for (size_t i = 3; i <= last; ++i) visit(items[i]);
}

}  // namespace comber

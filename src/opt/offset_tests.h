#pragma once

#include <array>
#include <optional>
#include <vector>

#include "ir/match.h"
#include "opt/use_counts.h"

namespace comber::opt {

/// Finds the comparisons `x + c < y` that differ only in c. The rules named `distance-of-` rewrite them.
class OffsetTests : ir::Matcher {
 public:
  OffsetTests(const ir::Function& function, const UseCounts& uses) : Matcher(function), uses_(uses) {}

  /// Call for each `icmp`, and then `sort`.
  void note(Value test);
  void sort();
  [[nodiscard]] bool empty() const { return tests_.empty(); }
  [[nodiscard]] bool has_sibling(Value test) const;

 private:
  /// Two terms of x, of which the second may be no_value, and y.
  using Parts = std::array<Value, 3>;
  [[nodiscard]] std::optional<Parts> parts_of(Value test) const;

  const UseCounts& uses_;
  std::vector<Parts> tests_;
};

}  // namespace comber::opt

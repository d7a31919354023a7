#pragma once

#include <vector>

#include "ir/match.h"
#include "opt/use_counts.h"

namespace comber::opt {

/// Turns a chain of selects for the keys from zero up, whose constants lie in one byte, into a permute of a table.
class CaseTables : ir::Matcher {
 public:
  CaseTables(const ir::Function& function, const UseCounts& uses)
      : Matcher(function), uses_(uses), is_link_(function.insts.size()) {}

  /// Call for each select, before any `rewrite`.
  void note(Value select);
  /// Gives no_value unless the select heads such a chain.
  Value rewrite(ir::Builder& b, Value chain) const;

 private:
  [[nodiscard]] bool is_case(Value value) const;
  [[nodiscard]] Value key_of(Value select) const { return arg(arg(select, 0), 0); }

  const UseCounts& uses_;
  std::vector<bool> is_link_;  ///< An inner select of a chain.
};

}  // namespace comber::opt

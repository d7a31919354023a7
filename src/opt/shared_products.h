#pragma once

#include <array>
#include <optional>
#include <vector>

#include "ir/match.h"
#include "opt/rewriter.h"

namespace comber::opt {

/// Where a block needs both halves of a vector product of dwords, one multiplication gives them.
class SharedProducts : ir::Matcher {
 public:
  explicit SharedProducts(const ir::Function& function) : Matcher(function) {}

  /// Call for each `mul` and `umul_high`, then `sort`, and then `rewrite`.
  void note(Value value);
  void sort();
  /// Gives no_value if the other half is not needed.
  Value rewrite(ir::Builder& b, Value value) const;

 private:
  using Product = std::array<uint32_t, 5>;
  [[nodiscard]] std::optional<Product> product_of(Value value) const;

  std::vector<Product> products_;
};

}  // namespace comber::opt

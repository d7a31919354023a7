#pragma once

#include <vector>

#include "ir/match.h"
#include "opt/use_counts.h"

namespace comber::opt {

/// Fuses a float product into the sums that read it, if all of its users may take it.
class Contraction : ir::Matcher {
 public:
  Contraction(const ir::Function& function, const UseCounts& uses, FpContract mode)
      : Matcher(function), uses_(uses), mode_(mode) {}

  /// Call for each `fadd`, `fsub` and `pk_fadd`, before any `rewrite`.
  void note(Value sum);
  /// Gives no_value if the sum fuses with no product.
  Value rewrite(ir::Builder& b, Value sum) const;

  [[nodiscard]] bool feeds_sum(Value product) const {
    return product < fusing_users_.size() && fusing_users_[product] != 0;
  }
  [[nodiscard]] bool will_fuse(Value product) const {
    return feeds_sum(product) && fusing_users_[product] >= uses_[product];
  }

 private:
  [[nodiscard]] bool may_contract(Value value) const;
  [[nodiscard]] Value product_in(Value sum, unsigned position) const;

  const UseCounts& uses_;
  FpContract mode_;
  std::vector<uint32_t> fusing_users_;
};

}  // namespace comber::opt

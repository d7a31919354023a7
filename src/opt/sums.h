#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "ir/match.h"
#include "opt/use_counts.h"

namespace comber::opt {

/// Regroups vector sums for the instructions that do two operations at once: an addition of three, or an addition after
/// a shift, a product or an exclusive or.
class Sums : ir::Matcher {
 public:
  Sums(const ir::Function& function, const UseCounts& uses, bool has_xor3)
      : Matcher(function), uses_(uses), has_xor3_(has_xor3) {
    shared_sums_.fill(no_value);
  }

  /// Call for each `add`, before any `rewrite`.
  void note(Value sum);
  /// Gives no_value if the grouping is as good as any.
  Value rewrite(ir::Builder& b, Value root);
  /// Whether the sum that reads `value` is its only user.
  [[nodiscard]] bool is_inner(Value value) const;

 private:
  /// The terms of a tree of vector additions, and counts of the instructions that it takes.
  struct Sum {
    static constexpr unsigned capacity = 10;
    std::array<Value, capacity> terms;
    unsigned count = 0;
    unsigned additions = 1;
    unsigned uniform = 0;  ///< Terms, which the scalar unit can add up.
    unsigned joining = 0;  ///< Terms that can share an instruction with their addition.
    unsigned joined = 0;   ///< Additions that share an instruction with an operand, as the tree stands.
    bool has_shared_part = false;

    [[nodiscard]] unsigned plain() const { return count - joining - uniform + std::min(uniform, 1U); }
    [[nodiscard]] unsigned instructions() const { return additions + joining - joined; }
    [[nodiscard]] unsigned least_instructions() const { return joining + plain() / 2; }
    /// Whether the best grouping leaves an addition of only two plain terms.
    [[nodiscard]] bool has_room() const { return plain() != 0 && plain() % 2 == 0; }
  };

  [[nodiscard]] bool is_vector_sum(Value value) const;
  [[nodiscard]] bool joins_addition(Value term, BlockId block) const;
  bool collect_terms(Value node, Sum& sum) const;
  [[nodiscard]] Sum terms_of(Value root) const;
  [[nodiscard]] bool users_have_room(Value sum) const;

  const UseCounts& uses_;
  bool has_xor3_;
  std::vector<std::array<Value, 2>> sum_users_;  ///< By vector sum, the last two sums that read it in its block.
  std::array<Value, 8> shared_sums_;             ///< The latest whose last addition each user repeats.
  unsigned next_shared_sum_ = 0;
};

}  // namespace comber::opt

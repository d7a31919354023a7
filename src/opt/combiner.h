#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <vector>

#include "ir/match.h"
#include "opt/load_depths.h"
#include "opt/majorities.h"
#include "opt/rewriter.h"

namespace comber::opt {

/// The rules of `combine`. Each returns a value that equals its argument, or no_value.
class Combiner : ir::Matcher {
 public:
  Combiner(ir::Function& function, const ir::PassContext& context);
  void run();

 private:
  using Product = std::array<uint32_t, 5>;
  /// A comparison of `parts[0] + parts[1] + offset` with `parts[2]`; the second part may be no_value.
  struct OffsetTest {
    std::array<Value, 3> parts;
    uint32_t offset;
    ir::IntPredicate predicate;
  };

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

  // combine.cpp
  void survey();
  Value rewrite(Value value);

  // combine_floats.cpp
  [[nodiscard]] bool may_contract(Value value) const;
  [[nodiscard]] Value product_in(Value sum, unsigned position) const;
  Value contract(Value sum);
  Value negate_inside(Value value);
  Value scale_double(Value product);
  [[nodiscard]] Value fraction_of(Value value) const;
  Value fraction(Value value);

  // combine_integers.cpp
  [[nodiscard]] std::optional<Product> product_of(Value value) const;
  void note_product(Value value);
  Value half_of_product(Value value);
  Value reassociate(Value value);
  Value extend_in_load(Value field);
  [[nodiscard]] bool is_slow_signed_product(Value value) const;
  Value wide_product(Value product);
  Value widen_product(Value extension);
  Value join_indices(Value address);

  // combine_sums.cpp
  [[nodiscard]] bool is_vector_sum(Value value) const;
  void note_sum(Value sum);
  [[nodiscard]] bool is_inner_sum(Value value) const;
  [[nodiscard]] bool joins_addition(Value term, BlockId block) const;
  bool collect_terms(Value node, Sum& sum) const;
  [[nodiscard]] Sum terms_of(Value root) const;
  [[nodiscard]] bool users_have_room(Value sum) const;
  Value regroup_sum(Value root);
  [[nodiscard]] Value inner_xor(Value value) const;
  Value put_loaded_term_last(Value value);

  // combine_choices.cpp
  [[nodiscard]] bool is_case(Value value) const;
  Value look_up(Value chain);
  Value tested_bit(Value test, bool when_set);
  Value mask_uniform(Value choice);
  Value choose_upper_half(Value half);
  Value pack(Value value);
  Value compare_with_uniform(Value test);
  Value test_in_any_lane(Value test);
  [[nodiscard]] Value key_of(Value select) const { return arg(arg(select, 0), 0); }
  [[nodiscard]] std::optional<OffsetTest> offset_test(Value test) const;
  Value compare_distance(Value test);

  [[nodiscard]] bool is_sole_use(Value value) const { return value < uses_.size() && uses_[value] == 1; }
  [[nodiscard]] bool will_fuse(Value product) const {
    return product < fusing_users_.size() && fusing_users_[product] >= uses_[product];
  }

  ir::Function& f_;
  Rewriter rewriter_;
  ir::Builder& b_;
  FpContract contract_;
  bool has_shifted_add_;
  bool has_xor3_;
  bool reads_one_scalar_;  ///< In a vector instruction, a mask included.
  std::vector<uint32_t> uses_;
  std::vector<bool> is_link_;  ///< An inner select of a chain of cases.
  std::vector<uint32_t> fusing_users_;
  std::vector<Product> products_;
  std::vector<std::array<Value, 3>> offset_tests_;
  std::vector<std::array<Value, 2>> sum_users_;  ///< By vector sum, the last two sums that read it in its block.
  std::array<Value, 8> shared_sums_;             ///< The latest whose last addition each user repeats.
  unsigned next_shared_sum_ = 0;
  Majorities majorities_;
  std::optional<LoadDepths> load_depths_;  ///< If there is a chain of exclusive ors.
};

}  // namespace comber::opt

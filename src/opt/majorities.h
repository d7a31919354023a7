#pragma once

#include <array>
#include <span>
#include <vector>

#include "ir/match.h"
#include "opt/rewriter.h"

namespace comber::opt {

/// Finds the bitwise majorities of three vector values, however they are spelt, and writes each as a bit-field insert
/// under the difference of two inputs. Majorities that have two inputs in common share that difference.
class Majorities : ir::Matcher {
 public:
  Majorities(const ir::Function& function, const std::vector<uint32_t>& uses) : Matcher(function), uses_(uses) {}

  /// Call for each `or` and `xor` in order, then `pair_up`, and then `rewrite` in the same order.
  void note(Value value);
  void pair_up();
  /// Gives no_value if it is no majority.
  Value rewrite(Rewriter& rewriter, Value value);

 private:
  struct Majority {
    Value value;
    std::array<Value, 3> inputs;  ///< The difference is that of the first two.
  };

  [[nodiscard]] bool is_gate(Value value) const;
  bool evaluate(Value value, unsigned depth, Majority& found, uint8_t& table) const;

  const std::vector<uint32_t>& uses_;
  std::vector<Majority> found_;
  size_t next_ = 0;
};

}  // namespace comber::opt

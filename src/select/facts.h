#pragma once

#include <cstdint>
#include <vector>

#include "ir/function.h"
#include "isa/target.h"

namespace comber::select {

/// What selection needs to know of a function before it starts.
class Facts {
 public:
  Facts(const ir::Function& function, const isa::Target& target);

  /// Whether the scalar unit makes the value. For a b1: whether it can be computed into scc.
  [[nodiscard]] bool is_scalar(ir::Value value) const { return scalar_[value] != 0; }
  [[nodiscard]] uint32_t use_count(ir::Value value) const { return use_counts_[value]; }
  [[nodiscard]] bool dominates(ir::BlockId a, ir::BlockId b) const {
    return order_[a] <= order_[b] && order_[b] < order_[a] + dominated_[a];
  }

 private:
  void count_uses(const ir::Function& function);
  void choose_banks(const ir::Function& function, const isa::Target& target);
  void number_dominator_tree(const ir::Function& function);

  std::vector<uint8_t> scalar_;
  std::vector<uint32_t> use_counts_;
  std::vector<uint32_t> order_;  ///< Pre-order in the dominator tree.
  std::vector<uint32_t> dominated_;
};

}  // namespace comber::select

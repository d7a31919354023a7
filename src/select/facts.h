#pragma once

#include <cstdint>
#include <vector>

#include "ir/function.h"
#include "isa/target.h"
#include "support/preorder.h"

namespace comber::select {

/// What selection needs to know of a function before it starts.
class Facts {
 public:
  Facts(const ir::Function& function, const isa::Target& target);

  /// Whether the scalar unit makes the value. For a b1: whether it can be computed into scc.
  [[nodiscard]] bool is_scalar(ir::Value value) const { return scalar_[value] != 0; }
  [[nodiscard]] uint32_t use_count(ir::Value value) const { return use_counts_[value]; }
  [[nodiscard]] bool dominates(ir::BlockId a, ir::BlockId b) const { return dominators_.is_ancestor(a, b); }

 private:
  void count_uses(const ir::Function& function);
  void choose_banks(const ir::Function& function, const isa::Target& target);

  WorkVector<uint8_t> scalar_;
  WorkVector<uint32_t> use_counts_;
  Preorder dominators_;
};

}  // namespace comber::select

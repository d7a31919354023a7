#pragma once

#include <cstdint>
#include <vector>

#include "opt/rewriter.h"

namespace comber::opt {

/// How often each value is used, kept roughly right while a pass replaces values. Only costs may depend on it.
class UseCounts {
 public:
  explicit UseCounts(const ir::Function& function) : counts_(count_uses(function)) {}

  uint32_t operator[](Value value) const { return value < counts_.size() ? counts_[value] : 0; }
  [[nodiscard]] bool is_sole(Value value) const { return (*this)[value] == 1; }
  [[nodiscard]] const std::vector<uint32_t>& all() const { return counts_; }

  void replace(Value old, Value now) {
    if (now >= counts_.size()) counts_.resize(size_t{now} * 2);
    counts_[now] += counts_[old];
  }

 private:
  std::vector<uint32_t> counts_;
};

}  // namespace comber::opt

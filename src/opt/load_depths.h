#pragma once

#include <vector>

#include "ir/function.h"

namespace comber::opt {

/// By value: the most loads that its block must finish, one after another, before the value is there.
class LoadDepths {
 public:
  explicit LoadDepths(const ir::Function& function);

  /// Zero for a value of another block. The value may be newer than this object.
  uint32_t in_block(ir::BlockId block, ir::Value value);

 private:
  [[nodiscard]] uint32_t measure(ir::Value value) const;

  const ir::Function& function_;
  std::vector<uint32_t> depths_;
};

}  // namespace comber::opt

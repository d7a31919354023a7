#include "opt/load_depths.h"

#include <algorithm>

namespace comber::opt {

LoadDepths::LoadDepths(const ir::Function& function) : function_(function), depths_(function.insts.size()) {
  for (const ir::Block& block : function.blocks) {
    for (const ir::Value value : block.insts) depths_[value] = measure(value);
  }
}

uint32_t LoadDepths::in_block(ir::BlockId block, ir::Value value) {
  while (depths_.size() <= value) depths_.push_back(measure(depths_.size()));
  return function_[value].block == block ? depths_[value] : 0;
}

uint32_t LoadDepths::measure(ir::Value value) const {
  const ir::Inst& inst = function_[value];
  uint32_t depth = 0;
  for (const ir::Value operand : function_.args(value)) {
    if (operand < depths_.size() && function_[operand].block == inst.block) depth = std::max(depth, depths_[operand]);
  }
  return inst.op == ir::Op::load ? depth + 1 : depth;
}

}  // namespace comber::opt

#pragma once

#include <cstdint>
#include <vector>

#include "mir/function.h"

namespace comber::linearise {

/// Scalar operations on a lane mask, in the wave's width.
enum class MaskOp : uint8_t { move, both, either, without, either_not, enter, enter_not };

/// Appends mask arithmetic to a block.
class MaskWriter {
 public:
  MaskWriter(mir::Function& function, std::vector<mir::Inst>& insts, uint32_t location)
      : function_(function), insts_(insts), location_(location) {}

  static mir::Operand exec(const mir::Function& function) {
    return mir::Operand::reg(isa::reg::exec, function.target.mask_dwords());
  }
  static mir::Operand all(const mir::Function& function, bool set) {
    return mir::Operand::constant(set ? ~0U : 0, function.target.mask_dwords());
  }

  /// `enter` and `enter_not` narrow exec to `a` or its complement, and give the old exec.
  void write(MaskOp op, mir::Operand result, mir::Operand a, mir::Operand b = {});
  mir::Operand compute(MaskOp op, mir::Operand a, mir::Operand b = {});

  /// Whether a comparison shortly before made `mask`, so that it is zero in the inactive lanes.
  [[nodiscard]] bool is_fresh_comparison(mir::Operand mask) const;

 private:
  mir::Function& function_;
  std::vector<mir::Inst>& insts_;
  uint32_t location_;
};

}  // namespace comber::linearise

#pragma once

#include <algorithm>

#include "ir/function.h"
#include "ir/intrinsics.h"

namespace comber::opt {

/// Whether the function computes something with all lanes on. That must stay one expression, so a pass may not route
/// its values through new phis.
inline bool has_whole_wave_code(const ir::Function& function) {
  return std::ranges::any_of(function.insts, [](const ir::Inst& inst) {
    return inst.op == ir::Op::intrinsic &&
           info(static_cast<ir::Intrinsic>(inst.aux)).has(ir::IntrinsicTrait::turns_lanes_on);
  });
}

}  // namespace comber::opt

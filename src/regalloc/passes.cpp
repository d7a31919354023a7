#include "regalloc/passes.h"

#include <array>

#include "regalloc/allocate.h"
#include "regalloc/frame.h"
#include "regalloc/shrink.h"

namespace comber::regalloc {

std::span<const mir::Pass> vector_passes() {
  static constexpr std::array<mir::Pass, 1> passes = {{{"allocate-vgprs", allocate_vgprs}}};
  return passes;
}

std::span<const mir::Pass> scalar_passes() {
  static constexpr std::array<mir::Pass, 3> passes = {{{"allocate-sgprs", allocate_sgprs},
                                                       {"frame", build_frame},
                                                       {"shrink", shrink_encodings, 0, /*required=*/false}}};
  return passes;
}

}  // namespace comber::regalloc

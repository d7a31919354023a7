#pragma once

#include "mir/function.h"

namespace comber::mir {

/// How many registers a function may use, and what using fewer would gain.
struct Budget {
  unsigned sgprs = 0;  ///< Without vcc; the stack and frame pointers count.
  unsigned vgprs = 0;
  unsigned agprs = 0;
  unsigned vectors = 0;    ///< VGPRs and AGPRs together; less than their sum only where the file is unified.
  unsigned min_waves = 1;  ///< Waves per SIMD that the limits above guarantee.
  unsigned max_waves = 1;  ///< The most that LDS, the group size and the attributes allow, however few the registers.
};

/// Gives a kernel the registers that LLVM lets a function use by default, as far as its own limits allow, and a stack
/// whose size the runtime chooses.
void make_room_for_outside_calls(const isa::Target& target, const FunctionInfo& kernel, Resources& total);

/// Limits each callable function to the registers of every function that can reach it. Run once, before any budget
/// is asked for.
void pass_limits_to_callees(const isa::Target& target, Program& program);

/// From the function's attributes, group size and LDS, and the stress options.
Budget budget_of(const Function& function, const PassOptions& options);

/// The occupancy with this many vector registers (both banks together where the file is unified) and SGPRs.
unsigned waves_with(const Function& function, const Budget& budget, unsigned vectors, unsigned sgprs = 0);

/// The most vector registers, and the most SGPRs, that are inside the budget and leave room for `waves`.
unsigned vectors_for_waves(const Function& function, const Budget& budget, unsigned waves);
unsigned sgprs_for_waves(const Function& function, const Budget& budget, unsigned waves);

/// SGPRs that hardware adds to a wave's count: vcc, and on gfx9 FLAT_SCRATCH and XNACK_MASK.
unsigned extra_sgprs(const isa::Target& target);

}  // namespace comber::mir

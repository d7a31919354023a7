#pragma once

#include "import/lower/accessor.h"
#include "import/lower/floats.h"

// Intrinsics of the chip itself that belong to no other module.
namespace comber::import {

/// One that stays a call in the IR.
Parts kept_intrinsic(Context& cx, Accessor& accessor, ir::Intrinsic which, const Node& call);
/// `llvm.amdgcn.icmp` or `llvm.amdgcn.fcmp`.
Parts compare_lanes(Context& cx, Floats& floats, const Node& call, bool is_float);
/// Ending lanes, clusters and cooperative atomics.
Parts wave_intrinsic(Context& cx, Accessor& accessor, const Callee& callee, const Node& call);

}  // namespace comber::import

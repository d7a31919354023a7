#pragma once

#include "import/lower/accessor.h"

// Image intrinsics.
namespace comber::import {

Parts image_intrinsic(Context& cx, Accessor& accessor, const Callee& callee, const Node& call);
/// Makes the read that `memory` describes, and fits its channels and status to the call's result.
Parts read_image(Context& cx, const Node& call, ir::Memory memory, std::span<const ir::Value> args);

}  // namespace comber::import

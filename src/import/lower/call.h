#pragma once

#include <vector>

#include "import/lower/accessor.h"

namespace comber::import {

/// Calls a function, or an address if `callee` is `no_global`. A direct call adds its callee to `callees`.
Parts call_function(Context& cx, Accessor& accessor, const Node& call, uint32_t callee, std::vector<uint32_t>& callees);

}  // namespace comber::import

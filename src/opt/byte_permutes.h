#pragma once

#include <span>

#include "opt/rewriter.h"

namespace comber::opt {

/// One `perm` for a b32 whose two arguments only shuffle whole bytes of at most two values, if that is shorter.
/// Otherwise no_value. `uses` may end before the newest values, which then count as shared.
Value form_permute(ir::Builder& builder, std::span<const uint32_t> uses, Value root);

}  // namespace comber::opt

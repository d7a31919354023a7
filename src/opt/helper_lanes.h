#pragma once

#include "ir/pass.h"

namespace comber::opt {

/// Runs a shader in whole quads for as long as it needs helper lanes, and lowers discards.
///
/// Ensures   no `wqm.demote`, `ps.live` or `live.mask` is left in a shader. Helper lanes store only to their stack and
///           export nothing. A pixel shader that discards every lane still makes its last export.
/// Method    Helper lanes start at the entry and run as any other lane, so uniformity, allocation and masks need not
///           know of them. Whether a lane is a real pixel is an ordinary value, which guards each side effect until the
///           helpers leave: see opt/quad_needs.h.
/// Cost      Linear.
void add_helper_lanes(ir::Function& function, const ir::PassContext& context);

}  // namespace comber::opt

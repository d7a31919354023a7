#pragma once

#include "regalloc/bundles.h"

namespace comber::regalloc {

/// Moves bundles that matrix instructions use from VGPRs to AGPRs until the VGPRs suffice or the AGPRs are full.
///
/// Requires  a chip whose matrix and memory instructions take either bank.
/// Method    Bundles go whole, so an accumulator keeps its bank round its loop. Those that relieve the points of
///           excess at the fewest copies for VALU instructions go first. Returns whether anything moved.
bool move_to_agprs(mir::Function& function, const LiveRanges& live, const Bundles& bundles, const RegisterFile& file);

}  // namespace comber::regalloc

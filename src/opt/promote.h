#pragma once

#include "ir/pass.h"

namespace comber::opt {

/// Keeps stack slots in values, if their address goes nowhere but to plain loads and stores.
///
/// Ensures   a promoted slot has size zero, and no lifetime markers. One that had no variable index shows that the
///           function is unoptimised.
/// Method    A slot is cut into slices of one or two dwords, or of its one narrow size. They get phis at the iterated
///           dominance frontiers of their stores (Cytron and others, 1991). A variable index becomes selects, in small
///           slots only. Promotion reveals the spaces of stored pointers, which may free more slots, so it alternates
///           with `spaces`.
/// Cost      Nothing without slots; otherwise linear in the code and the phis made, for a few rounds.
void promote_slots(ir::Function& function, const ir::PassContext& context);

/// From -O2, `promote_slots` leaves an unoptimised function's slots that have a variable index, which unrolling may
/// make constant. This takes those too.
void promote_indexed_slots(ir::Function& function, const ir::PassContext& context);

}  // namespace comber::opt

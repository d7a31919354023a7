#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "isa/table.h"
#include "mir/function.h"

namespace comber::sched {

/// Neighbouring instructions that move as one: a whole-wave section, a live range of scc, or the steps
/// that need denormals. So scc is dead between pieces, and needs no dependences.
struct Piece {
  uint32_t first = 0;
  uint32_t count = 0;
  isa::Effect effects = isa::Effect::none;
  /// Nothing passes it: phis, terminators, calls and their copies, writes of exec, MODE or FLAT_SCRATCH, s_setprio,
  /// sched.barrier(0).
  bool fixed = false;
};

/// Divides a block into pieces.
void find_pieces(const mir::Function& function, const mir::Block& block, WorkVector<Piece>& pieces);

/// Rewrites the instructions of a run of pieces so that they come in `order`.
void reorder(mir::Block& block, std::span<const Piece> pieces, std::span<const uint32_t> order,
             std::vector<mir::Inst>& scratch);

/// Calls `visit(region)` for each longest run of pieces that are not fixed, and for each fixed piece, last first.
template <typename Visit>
void for_each_region_backwards(std::span<const Piece> pieces, Visit visit) {
  for (size_t end = pieces.size(); end > 0;) {
    size_t begin = end - 1;
    while (!pieces[begin].fixed && begin > 0 && !pieces[begin - 1].fixed) --begin;
    visit(pieces.subspan(begin, end - begin));
    end = begin;
  }
}

}  // namespace comber::sched

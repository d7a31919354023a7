#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "isa/table.h"
#include "mir/function.h"

namespace comber::sched {

/// Neighbouring instructions that move as one: a whole-wave section, a live range of scc, or the steps
/// that need denormals. So scc is dead between units, and needs no dependences.
struct SchedUnit {
  uint32_t first = 0;
  uint32_t count = 0;
  isa::Effect effects = isa::Effect::none;
  /// Nothing passes it: phis, terminators, calls and their copies, writes of exec, MODE or FLAT_SCRATCH, s_setprio,
  /// sched.barrier(0).
  bool fixed = false;
};

/// Divides a block into units.
void find_units(const mir::Function& function, const mir::Block& block, WorkVector<SchedUnit>& units);

/// Rewrites the instructions of a run of units so that they come in `order`.
void reorder(mir::Block& block, std::span<const SchedUnit> units, std::span<const uint32_t> order,
             std::vector<mir::Inst>& scratch);

/// Calls `visit(region)` for each longest run of units that are not fixed, and for each fixed unit, last first.
template <typename Visit>
void for_each_region_backwards(std::span<const SchedUnit> units, Visit visit) {
  for (size_t end = units.size(); end > 0;) {
    size_t begin = end - 1;
    while (!units[begin].fixed && begin > 0 && !units[begin - 1].fixed) --begin;
    visit(units.subspan(begin, end - begin));
    end = begin;
  }
}

}  // namespace comber::sched

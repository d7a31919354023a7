#pragma once

#include <array>
#include <span>
#include <vector>

#include "mir/function.h"
#include "sched/graph.h"

namespace comber::sched {

/// What is live at the end of each block: how many registers, and which of the values that the block itself names.
/// Whole sets would grow with the square of the loop depth; here a loop that a value crosses costs one step.
struct BlockEnds {
  struct Listed {
    mir::Value value;
    uint32_t next;
  };
  static constexpr uint32_t end_of_list = ~0U;

  /// `sizes` gives the pressure of one value of each bank.
  BlockEnds(const mir::Function& function, const std::array<Pressure, 3>& sizes);

  WorkVector<Pressure> pressures;
  WorkVector<uint32_t> first_listed;  ///< Per block, into `listed`.
  WorkVector<Listed> listed;
};

}  // namespace comber::sched

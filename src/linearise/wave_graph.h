#pragma once

#include <vector>

#include "linearise/plan.h"
#include "mir/function.h"

namespace comber::linearise {

/// The wave's graph while it is being built. Its blocks have their edges, but no phi and no terminator yet.
/// The blocks of the lanes' graph keep only their edges and phis.
struct WaveGraph {
  /// Where one block of the lanes' graph went.
  struct Place {
    mir::BlockId head = mir::no_block;  ///< Sets exec. It differs from `body` only if it may then skip.
    mir::BlockId body = mir::no_block;
    mir::Inst terminator;
    mir::Operand lanes;      ///< Its mask: exec, or a saved value that equals it.
    mir::Operand saved;      ///< With Step::saves_mask, the value that holds its mask.
    mir::Operand collected;  ///< If its step collects, the lanes that wait for it.
  };

  std::vector<Step> steps;
  std::vector<Place> places;
  std::vector<mir::Block> blocks;
  /// Per block of the wave, what goes before its instructions: phis, and then the rest.
  std::vector<std::vector<mir::Inst>> phis;
  std::vector<std::vector<mir::Inst>> openings;
};

/// Turns the phis of the lanes' graph, and the masks of waiting lanes, into SSA values of the wave's graph.
void resolve_phis(mir::Function& function, WaveGraph& graph);

}  // namespace comber::linearise

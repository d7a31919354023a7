#include <algorithm>

#include "linearise/plan.h"
#include "mir/effects.h"

namespace comber::linearise {
namespace {

using mir::BlockId;
using mir::Pseudo;

bool reads_exec(const mir::Function& function, const mir::Inst& inst) {
  switch (inst.pseudo) {
    case Pseudo::phi:
    case Pseudo::lane_phi:
    case Pseudo::jump:
    case Pseudo::branch_scc:
    case Pseudo::branch_lanes: return false;
    case Pseudo::ret: return !function.info().ends_wave();
    default: {
      const isa::Unit unit = mir::unit_of(function, inst);
      return (unit != isa::Unit::salu && unit != isa::Unit::smem) ||
             has_any(mir::effects_of(function, inst), isa::Effect::reads_exec | isa::Effect::writes_exec);
    }
  }
}

bool has_lane_phi(const mir::Block& block) {
  const auto end = std::find_if_not(block.insts.begin(), block.insts.end(), is_phi);
  return std::any_of(block.insts.begin(), end, [](const mir::Inst& phi) { return phi.pseudo == Pseudo::lane_phi; });
}

struct Needs {
  bool incoming_exec = true;  ///< The block, or what follows, looks at exec as the wave brings it.
  bool edge_masks = false;    ///< Its incoming edges merge something under their lanes.
};

/// Whether the way out of a block computes with the block's mask.
bool exit_needs_mask(const mir::Block& block, const Step& step, const std::vector<Needs>& needs) {
  if (step.saves_mask) return true;
  if (step.exit == Exit::jump) return needs[block.succs[0]].edge_masks;
  return step.exit != Exit::uniform && step.exit != Exit::finish;
}

/// Whether exec, as it is in the block, is looked at after it.
bool exec_lives_on(const mir::Block& block, const Step& step, const std::vector<Needs>& needs) {
  switch (step.exit) {
    case Exit::uniform: return needs[block.succs[0]].incoming_exec || needs[block.succs[1]].incoming_exec;
    case Exit::jump:
    case Exit::scatter: return needs[step.next].incoming_exec;
    default: return step.exit == Exit::repeat;
  }
}

}  // namespace

void plan_saves(const mir::Function& function, std::vector<Step>& steps) {
  // Backwards; a header is reached after its latch, which sees the cautious default.
  std::vector<Needs> needs(steps.size());
  for (auto id = static_cast<BlockId>(steps.size() - 1); id > 0; --id) {
    Step& step = steps[id];
    const mir::Block& block = function.blocks[id];
    if (step.entry == Entry::absorbed) continue;
    step.reads_exec = std::any_of(block.insts.begin(), block.insts.end(),
                                  [&](const mir::Inst& inst) { return reads_exec(function, inst); });
    const bool needs_mask = exit_needs_mask(block, step, needs);
    const bool needs_exec = step.reads_exec || exec_lives_on(block, step, needs);
    if (step.entry == Entry::restore) step.sets_exec = needs_exec;
    if (step.entry == Entry::complement || (step.entry == Entry::restore && (needs_exec || needs_mask))) {
      steps[step.parent].saves_mask = true;
    }
    needs[id].incoming_exec =
        step.reconverges() ? step.entry == Entry::complement || step.entry == Entry::add : needs_exec || needs_mask;
    needs[id].edge_masks = step.collects() || (step.reconverges() && has_lane_phi(block));
  }
}

}  // namespace comber::linearise

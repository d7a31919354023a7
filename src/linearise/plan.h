#pragma once

#include <cstdint>
#include <vector>

#include "mir/function.h"

// What the wave does at each block of the lanes' graph.
namespace comber::linearise {

/// How a block finds its lanes. "Saved" is the mask of its parent in the dominator tree.
enum class Entry : uint8_t {
  direct,      ///< No lane ever waits here, so exec is right already.
  absorbed,    ///< An empty side of a divergent branch: the wave never comes here.
  restore,     ///< exec = saved.
  complement,  ///< exec = saved & ~exec, as for an `else`.
  add,         ///< exec |= the lanes that wait.
  replace,     ///< exec = the lanes that wait.
};

/// How the wave leaves a block.
enum class Exit : uint8_t {
  jump,     ///< To `next`; the lanes wait if that is not their target.
  uniform,  ///< By a scalar branch.
  enter,    ///< Into `next`, one side of a divergent branch; the other lanes wait.
  scatter,  ///< To `next`, while the lanes of both sides wait.
  narrow,   ///< Lanes leave a divergent loop. If this is not its last block, the next one is a `repeat`.
  repeat,   ///< To the header while any lane is left.
  finish,
};

struct Step {
  Entry entry = Entry::direct;
  Exit exit = Exit::jump;
  bool may_be_empty = false;  ///< It may have no lane although its parent has some.
  bool skipped = false;       ///< With no lane, the wave goes on to `waiting`.
  bool sets_exec = true;      ///< False for a `restore` that nothing would notice.
  bool saves_mask = false;    ///< A child needs its mask.
  bool reads_exec = false;    ///< One of its own instructions does.
  /// The nearest dominator that is in no loop which this block is outside of.
  mir::BlockId parent = mir::no_block;
  mir::BlockId waiting = mir::no_block;  ///< The nearest later block where lanes may wait on entry to this one.
  mir::BlockId next = mir::no_block;

  [[nodiscard]] bool reconverges() const { return entry >= Entry::restore; }
  /// Whether edges into it must add their lanes to a mask.
  [[nodiscard]] bool collects() const { return entry >= Entry::add; }
  /// Whether its mask is taken from the saved value, so that exec need not be restored for that alone.
  [[nodiscard]] bool uses_saved_mask() const { return entry == Entry::restore && !reads_exec; }
};

/// Decides `entry`, `exit` and the links of each block's step, in one sweep.
std::vector<Step> plan_route(const mir::Function& function);

/// Decides `skipped`: for what costs more than a branch, or must not run without a lane.
void plan_skips(const mir::Function& function, std::vector<Step>& steps);

/// Decides `reads_exec`, `sets_exec` and `saves_mask`.
void plan_saves(const mir::Function& function, std::vector<Step>& steps);

inline bool is_phi(const mir::Inst& inst) {
  return inst.pseudo == mir::Pseudo::phi || inst.pseudo == mir::Pseudo::lane_phi;
}

}  // namespace comber::linearise

#pragma once

#include <algorithm>
#include <vector>

#include "isa/opcodes.h"
#include "mir/function.h"

namespace comber::sync {

/// An instruction to put before the one at `position`: a wait, or `s_mov_b32 null, 0`.
struct Guard {
  uint32_t position;
  isa::Opcode opcode;
  uint16_t immediate;
};

/// Adds guards, in the order of their positions. Neighbouring waits for dependencies become one.
void insert_guards(mir::Function& function, mir::Block& block, std::span<const Guard> guards);

/// Carries a state along the wave's graph until no block's entry changes, and inserts the guards of each last visit.
/// `plan(block, state, guards)` turns an entry state into an exit state; `State::join` tells whether it grew.
template <typename State, typename Plan>
void guard_all_paths(mir::Function& function, const State& initial, Plan plan) {
  const size_t count = function.blocks.size();
  std::vector<State> entries(count);
  std::vector<std::vector<Guard>> guards(count);
  std::vector<bool> dirty(count, true);
  entries[0] = initial;
  for (bool again = true; again;) {
    again = false;
    for (mir::BlockId block = 0; block < count; ++block) {
      if (!dirty[block]) continue;
      dirty[block] = false;
      State state = entries[block];
      guards[block].clear();
      plan(function.blocks[block], state, guards[block]);
      for (const mir::BlockId succ : function.blocks[block].succs) {
        if (!entries[succ].join(state)) continue;
        dirty[succ] = true;
        again = again || succ <= block;
      }
    }
  }
  for (mir::BlockId block = 0; block < count; ++block) {
    if (!guards[block].empty()) insert_guards(function, function.blocks[block], guards[block]);
  }
}

/// Whether the next instruction to run belongs to another function.
inline bool leaves_function(const mir::Inst& inst) {
  return inst.pseudo == mir::Pseudo::ret || inst.opcode == isa::Opcode::s_swappc_b64 ||
         inst.opcode == isa::Opcode::s_setpc_b64;
}

}  // namespace comber::sync

#include "opt/inlined_locations.h"

#include <ranges>
#include <unordered_map>
#include <vector>

namespace comber::opt {

void chain_locations(Program& program, ir::Function& caller, ir::Value first, uint32_t call) {
  if (call == 0) return;
  // Code without a place of its own counts as the call.
  std::unordered_map<uint32_t, uint32_t> copies{{0, call}, {call, call}};
  std::vector<uint32_t> chain;
  for (ir::Inst& inst : caller.insts | std::views::drop(first)) {
    chain.clear();
    for (uint32_t link = inst.location; !copies.contains(link); link = program.locations[link].inlined_at)
      chain.push_back(link);
    for (const uint32_t link : chain | std::views::reverse) {
      SourceLocation copy = program.locations[link];
      copy.inlined_at = copies[copy.inlined_at];
      copies[link] = static_cast<uint32_t>(program.locations.size());
      program.locations.push_back(copy);
    }
    inst.location = copies[inst.location];
  }
}

}  // namespace comber::opt

#include "opt/place.h"

#include <algorithm>

#include "ir/cfg.h"
#include "ir/match.h"
#include "opt/hoist.h"
#include "opt/pressure.h"
#include "opt/recompute.h"
#include "opt/share.h"
#include "opt/sink.h"

namespace comber::opt {
namespace {

/// With fewer blocks there is little to sink past, which is not worth a second estimate of register pressure.
constexpr size_t least_blocks_to_spend = 8;

/// LLVM leaves the packing of narrow loads where the result is used, which keeps twice the registers alive until then.
/// Sinking brings it back only to let later loads start, and where there is room.
void raise_packs(ir::Function& function) {
  const ir::Matcher m(function);
  std::vector<uint32_t> uses;
  for (BlockId block = 1; block < function.blocks.size(); ++block) {
    const auto source = [&](Value half) { return m.is(half, Op::trunc16) && uses[half] == 1 ? m.arg(half, 0) : half; };
    bool any = false;
    for (const Value value : function.blocks[block].insts) {
      if (!m.is(value, Op::pack16) || !m.divergent(value)) continue;
      if (uses.empty()) uses = count_uses(function);
      const Value low = source(m.arg(value, 0));
      const Value high = source(m.arg(value, 1));
      const BlockId def_block = function[low].block;
      if (def_block >= block || function[high].block != def_block || uses[low] != 1 || uses[high] != 1 ||
          function.blocks[def_block].loop_header != function.blocks[block].loop_header) {
        continue;
      }
      const std::array moved{m.arg(value, 0), m.arg(value, 1), value};
      if (std::any_of(moved.begin(), moved.end(),
                      [&](Value x) { return function[x].block != def_block && function[x].block != block; }))
        continue;
      std::vector<Value>& list = function.blocks[def_block].insts;
      for (const Value x : moved) {
        if (std::exchange(function[x].block, def_block) != def_block) list.insert(list.end() - 1, x);
      }
      any = true;
    }
    if (any) std::erase_if(function.blocks[block].insts, [&](Value value) { return function[value].block != block; });
  }
}

}  // namespace

void place(ir::Function& function, const ir::PassContext& context) {
  if (function.blocks.size() == 1) return;
  raise_packs(function);
  const Pressure pressure(function, context.target);
  const ir::DominatorTree tree(function);
  const FunctionInfo& info = context.program.functions[function.index];
  std::vector<int> room;
  if (context.options.level >= 2 && function.blocks.size() >= least_blocks_to_spend) {
    const std::vector<Registers> peaks = pressure.peaks();
    const int limit = register_limit(info, context.target, highest(peaks)).vector;
    for (const Registers peak : peaks) room.push_back(limit - peak.vector);
  }
  sink_to_users(function, tree, pressure, room);
  std::vector<Registers> peaks = pressure.peaks();
  const Registers limit = register_limit(info, context.target, highest(peaks));
  if (context.options.level >= 2) share_across_blocks(function, tree, pressure, peaks, limit);
  const auto is_in_loop = [](const ir::Block& block) { return block.loop_depth != 0; };
  if (std::none_of(function.blocks.begin(), function.blocks.end(), is_in_loop)) return;
  hoist_invariants(function, pressure, peaks, limit);
  recompute_in_tight_loops(function, pressure, peaks, limit);
}

}  // namespace comber::opt

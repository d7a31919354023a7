#include "opt/unswitch.h"

#include <algorithm>

#include "opt/duplicator.h"
#include "opt/loop_view.h"
#include "opt/plain_access.h"
#include "opt/simplify.h"
#include "opt/whole_wave.h"

namespace comber::opt {
namespace {

constexpr unsigned max_rounds = 2;
constexpr uint32_t max_size = 100;
constexpr unsigned max_steps = 24;

bool is_launch_uniform(const ir::Function& function, Value value, unsigned& steps) {
  const Op op = function[value].op;
  if (op == Op::constant) return true;
  const bool is_fixed = op == Op::load ? function.memory[function[value].aux].access.space == Space::constant
                                       : op != Op::undef && ir::is_pure(function, value);
  return ++steps <= max_steps && is_fixed && ir::uniformity(function, value) != ir::Uniformity::divergent &&
         std::ranges::all_of(function.args(value), [&](Value arg) { return is_launch_uniform(function, arg, steps); });
}

Value find_test(const ir::Function& function, const LoopView& loop) {
  uint32_t size = 0;
  Value found = no_value;
  for (const BlockId block : loop.blocks) {
    size += copy_size(function, block);
    const auto may_copy = [&](Value value) { return may_duplicate(function, value); };
    if (size > max_size || !std::ranges::all_of(function.blocks[block].insts, may_copy)) return no_value;
    if (found != no_value || function.blocks[block].succs.size() != 2) continue;
    const Value test = function.arg(function.terminator(block), 0);
    unsigned steps = 0;
    if (loop.is_invariant(test) && is_launch_uniform(function, test, steps)) found = test;
  }
  return found;
}

/// Puts an empty `if` before the loop, and makes the loop read the phi at its end in place of the test.
Value add_switch(ir::Builder& b, const LoopView& loop, Value test) {
  ir::Function& function = b.function();
  const BlockId join = ir::split_edge(function, loop.header, ir::pred_index(function, loop.header, loop.preheader));
  function.blocks[loop.preheader].insts.pop_back();
  function.blocks[loop.preheader].succs.clear();
  function.blocks[join].preds.clear();
  const BlockId arm = b.new_block();
  b.set_block(loop.preheader);
  b.set_location(function[test].location);
  // The test may be poison if the loop would never have reached its branch, so it is frozen. It stays uniform.
  b.branch(b.freeze(test), arm, join);
  b.set_block(arm);
  b.jump(join);
  b.set_block(join);
  const Value outcome = b.phi(Type::b1);
  b.set_phi_args(outcome, std::array{b.b1(false), b.b1(true)});
  for (const BlockId block : loop.blocks) {
    for (const Value value : function.blocks[block].insts) {
      if (function[value].block == block) std::ranges::replace(function.args(value), test, outcome);
    }
  }
  return outcome;
}

bool run_round(ir::Function& function, const ir::PassContext& context) {
  std::vector<Value> outcomes;
  {
    const NaturalLoops loops(function);
    std::vector<std::pair<LoopView, Value>> chosen;
    for (LoopView& loop : LoopView::all(function, loops)) {
      const Value test = loop.is_innermost ? find_test(function, loop) : no_value;
      if (test == no_value) continue;
      loop.raise(test);
      chosen.emplace_back(std::move(loop), test);
    }
    if (chosen.empty()) return false;
    drop_raised(function);
    ir::Builder builder(function, context.program.functions[function.index]);
    for (const auto& [loop, test] : chosen) outcomes.push_back(add_switch(builder, loop, test));
  }
  ir::order_blocks(function);
  const NaturalLoops loops(function);
  std::vector<BlockId> regions(function.blocks.size(), no_block);
  for (const Value outcome : outcomes) {
    const BlockId join = function[outcome].block;
    regions[join] = regions[function.blocks[join].succs[0]] = join;
  }
  for (BlockId block = 1; block < regions.size(); ++block) {
    if (regions[block] == no_block) regions[block] = regions[loops.parent(block)];
  }
  Duplicator duplicator(function, context, std::move(regions));
  for (const Value outcome : outcomes) {
    const BlockId arm = function.blocks[function[outcome].block].preds[1];
    duplicator.copy_for(function[outcome].block, {&arm, 1});
  }
  duplicator.finish();
  return true;
}

}  // namespace

void unswitch_loops(ir::Function& function, const ir::PassContext& context) {
  if (!function.unoptimised || function.blocks.size() == 1 || has_whole_wave_code(function)) return;
  for (unsigned round = 0; round < max_rounds && add_preheaders(function) && run_round(function, context); ++round)
    simplify(function, context);
}

}  // namespace comber::opt

#include "flow/shape.h"

#include <algorithm>
#include <array>
#include <vector>

#include "flow/hub.h"
#include "flow/irreducible.h"
#include "flow/layout.h"
#include "ir/cfg.h"

namespace comber::flow {
namespace {

using ir::BlockId;
using ir::no_block;
using ir::Op;
using ir::Value;

Op last_op(const ir::Function& function, BlockId block) { return function[function.terminator(block)].op; }

void connect(ir::Function& function, BlockId from, BlockId to) {
  function.blocks[from].succs.push_back(to);
  function.blocks[to].preds.push_back(from);
}

void end_with_jump(ir::Function& function, BlockId from, BlockId to) {
  ir::Inst& last = function[function.terminator(from)];
  last.op = Op::jump;
  last.arg_count = 0;
  connect(function, from, to);
}

void resolve_dead_end(ir::Function& function, BlockId block) {
  if (function.blocks[block].insts.size() == 1) {
    for (const BlockId pred : Edges(function.blocks[block].preds)) {
      if (function.blocks[pred].succs.size() == 2) ir::remove_edge(function, pred, block);
    }
    return;
  }
  if (function.blocks[block].preds.size() != 1) return;
  const BlockId pred = function.blocks[block].preds[0];
  const Edges& sides = function.blocks[pred].succs;
  if (sides.size() != 2) return;
  const BlockId other = sides[sides[0] == block ? 1 : 0];
  end_with_jump(function, block, ir::split_edge(function, other, ir::pred_index(function, other, pred)));
}

/// Marks the outermost loops that an edge leaves. Inner ones always have an exit, towards the latch around them.
std::vector<bool> find_loops_with_exits(const ir::Function& function) {
  const auto count = static_cast<BlockId>(function.blocks.size());
  std::vector<BlockId> outermost(count);
  for (BlockId block = 0; block < count; ++block) {
    const BlockId level = level_of(function, block);
    outermost[block] = level == no_block ? block : outermost[level];
  }
  std::vector<bool> has_exit(count);
  for (BlockId block = 0; block < count; ++block) {
    for (const BlockId succ : function.blocks[block].succs) {
      if (outermost[succ] != outermost[block]) has_exit[outermost[block]] = true;
    }
  }
  return has_exit;
}

void add_untaken_exit(ir::Function& function, BlockId latch) {
  const BlockId exit = ir::add_block(function);
  ir::append(function, exit, {.op = Op::unreachable});
  function.blocks[latch].insts.pop_back();
  ir::append(function, latch, {.op = Op::branch}, std::array{make_constant(function, ir::Type::b1, 1)});
  connect(function, latch, exit);
}

void normalise_loops(ir::Function& function) {
  find_loops(function);
  const auto count = static_cast<BlockId>(function.blocks.size());
  std::vector<bool> has_exit;
  std::vector<Edge> entering;
  std::vector<Edge> returning;
  for (BlockId header = 1; header < count; ++header) {
    if (function.blocks[header].loop_header != header) continue;
    if (has_exit.empty()) has_exit = find_loops_with_exits(function);
    entering.clear();
    returning.clear();
    for (const BlockId pred : function.blocks[header].preds) {
      (pred < header ? entering : returning).push_back({pred, header});
    }
    if (entering.size() > 1) merge_edges(function, entering);
    BlockId latch = returning[0].from;
    if (returning.size() > 1 || function.blocks[latch].loop_header != header) latch = merge_edges(function, returning);
    if (function.blocks[header].outer_loop == no_block && !has_exit[header]) add_untaken_exit(function, latch);
  }
}

/// Leads every `ret` and `unreachable` to one `ret`.
void funnel_returns(ir::Function& function) {
  std::vector<BlockId> ends;
  Value model = ir::no_value;
  for (BlockId block = 0; block < function.blocks.size(); ++block) {
    if (!function.blocks[block].succs.empty()) continue;
    ends.push_back(block);
    if (last_op(function, block) == Op::ret) model = function.terminator(block);
  }
  if (ends.size() == 1) {
    function[function.terminator(ends[0])].op = Op::ret;
    return;
  }
  const BlockId last = ir::add_block(function);
  std::vector<Value> results;
  std::vector<Value> arguments;
  for (uint32_t i = 0; model != ir::no_value && i < function[model].arg_count; ++i) {
    const ir::Type type = function[function.arg(model, i)].type;
    const Value undef = make_undef(function, type);
    arguments.clear();
    for (const BlockId end : ends) {
      arguments.push_back(last_op(function, end) == Op::ret ? function.arg(function.terminator(end), i) : undef);
    }
    results.push_back(ir::append(function, last, {.op = Op::phi, .type = type}, arguments));
  }
  ir::append(function, last, {.op = Op::ret, .location = model != ir::no_value ? function[model].location : 0},
             results);
  for (const BlockId end : ends) end_with_jump(function, end, last);
}

}  // namespace

void shape(ir::Function& function) {
  const auto count = static_cast<BlockId>(function.blocks.size());
  if (count == 1) {
    function[function.terminator(0)].op = Op::ret;
    return;
  }
  for (BlockId block = 1; block < count; ++block) {
    if (last_op(function, block) == Op::unreachable) resolve_dead_end(function, block);
  }
  make_reducible(function);
  normalise_loops(function);
  funnel_returns(function);
  lay_out_blocks(function);
}

}  // namespace comber::flow

#include "opt/join_conditions.h"

#include <algorithm>

#include "ir/cfg.h"
#include "ir/properties.h"
#include "opt/cost.h"
#include "opt/pressure.h"
#include "opt/rewriter.h"

namespace comber::opt {
namespace {

constexpr unsigned max_test_cost = 6;
constexpr unsigned max_tests = 8;
constexpr size_t max_preds = 64;

bool is_cheap_test(const ir::Function& function, BlockId id) {
  const ir::Block& block = function.blocks[id];
  if (block.preds.size() != 1 || block.succs.size() != 2) return false;
  unsigned total = 0;
  for (const Value value : std::span(block.insts).first(block.insts.size() - 1))
    total += ir::is_pure(function, value) ? cost(function, value) : max_test_cost + 1;
  return total <= max_test_cost;
}

bool brings_same_values(const ir::Function& function, BlockId block, BlockId first, BlockId second) {
  if (function.blocks[block].preds.size() > max_preds) return false;
  const uint32_t a = ir::pred_index(function, block, first);
  const uint32_t b = ir::pred_index(function, block, second);
  return std::ranges::all_of(ir::phis(function, block),
                             [&](Value phi) { return function.arg(phi, a) == function.arg(phi, b); });
}

/// Takes into `head` the test that is its successor number `side`.
bool absorb_test(ir::Builder& builder, BlockId head, unsigned side) {
  ir::Function& function = builder.function();
  std::vector<ir::Block>& blocks = function.blocks;
  const BlockId test = blocks[head].succs[side];
  const BlockId shared = blocks[head].succs[1 - side];
  if (!is_cheap_test(function, test) || std::ranges::count(blocks[test].succs, shared) != 1) return false;
  const unsigned onward = blocks[test].succs[0] == shared ? 1 : 0;
  const BlockId next = blocks[test].succs[onward];
  // Back edges are not joined: their separate branches tell an inner loop from an outer one.
  if (shared <= test || next <= test || blocks[next].preds.size() > max_preds ||
      !brings_same_values(function, shared, head, test))
    return false;

  const Value first = function.terminator(head);
  const Value second = function.arg(function.terminator(test), 0);
  const std::span<const Value> body = std::span(blocks[test].insts).first(blocks[test].insts.size() - 1);
  for (const Value value : body) raise_to(function, value, head);
  blocks[head].insts.insert(blocks[head].insts.end() - 1, body.begin(), body.end());
  builder.set_block(head);
  builder.set_location(function[first].location);
  const Value aligned = onward == side ? second : builder.bit_not(second);
  const Value joined = builder.binary(side == 0 ? Op::bit_and : Op::bit_or, function.arg(first, 0), aligned);
  function.args(first)[0] = joined;
  ir::remove_edge(function, test, shared);
  blocks[next].preds[ir::pred_index(function, next, test)] = head;
  blocks[head].succs[side] = next;
  blocks[test] = {};
  return true;
}

}  // namespace

bool join_conditions(ir::Function& function, const ir::PassContext& context) {
  ir::Builder builder(function, context.program.functions[function.index]);
  bool changed = false;
  for (BlockId head = 0; head < function.blocks.size(); ++head) {
    for (unsigned tests = 1; tests < max_tests && function.blocks[head].succs.size() == 2; ++tests) {
      if (!absorb_test(builder, head, 0) && !absorb_test(builder, head, 1)) break;
      changed = true;
    }
  }
  if (changed) ir::order_blocks(function);
  return changed;
}

}  // namespace comber::opt

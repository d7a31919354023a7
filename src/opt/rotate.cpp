#include "opt/rotate.h"

#include <algorithm>

#include "opt/cost.h"
#include "opt/duplicator.h"
#include "opt/loop_view.h"
#include "opt/whole_wave.h"

namespace comber::opt {
namespace {

constexpr uint32_t max_header_size = 16;

bool leaves(const ir::Function& function, const NaturalLoops& loops, BlockId header, BlockId block) {
  return std::ranges::any_of(function.blocks[block].succs, [&](BlockId succ) { return !loops.contains(header, succ); });
}

bool should_rotate(const ir::Function& function, const NaturalLoops& loops, BlockId header) {
  const ir::Block& block = function.blocks[header];
  if (!loops.is_header(header) || !leaves(function, loops, header, header)) return false;
  if (std::ranges::any_of(block.preds, [&](BlockId pred) {
        return loops.contains(header, pred) && leaves(function, loops, header, pred);
      })) {
    return false;
  }
  // One way in keeps the copy simple.
  if (std::ranges::count_if(block.preds, [&](BlockId pred) { return pred < header; }) != 1) return false;
  uint32_t size = 0;
  for (const Value value : block.insts)
    size += may_duplicate(function, value) ? code_size(function, value) : max_header_size + 1;
  return size <= max_header_size;
}

}  // namespace

void rotate_loops(ir::Function& function, const ir::PassContext& context) {
  if (!function.unoptimised || function.blocks.size() == 1 || has_whole_wave_code(function)) return;
  ir::order_blocks(function);
  // Rotation makes the next block the header, which must not head another loop. It also needs a way in that no other
  // header's copy shares. So every edge from one header to another gets a block.
  if (!split_loop_entries(function, [&](BlockId pred) { return ir::is_loop_header(function, pred); })) return;
  const NaturalLoops loops(function);
  if (!loops.is_reducible()) return;
  std::vector<BlockId> regions(function.blocks.size(), no_block);
  std::vector<BlockId> headers;
  for (BlockId block = 1; block < function.blocks.size(); ++block) {
    if (should_rotate(function, loops, block)) headers.push_back(regions[block] = block);
  }
  if (headers.empty()) return;
  Duplicator duplicator(function, context, std::move(regions));
  for (const BlockId header : headers) {
    for (const BlockId succ : function.blocks[header].succs) {
      if (loops.contains(header, succ)) function.blocks[succ].unrolling = function.blocks[header].unrolling;
    }
    const BlockId preheader = function.blocks[header].dominator;
    duplicator.copy_for(header, {&preheader, 1});
  }
  duplicator.finish();
}

}  // namespace comber::opt

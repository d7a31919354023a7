#pragma once

#include <vector>

#include "opt/natural_loops.h"

namespace comber::opt {

/// Gives a block of its own to each edge into a loop that `needs_block(pred)` names, and orders the blocks. Returns
/// whether there is a loop.
template <typename Predicate>
bool split_loop_entries(ir::Function& function, Predicate needs_block) {
  bool has_loop = false;
  const auto count = static_cast<BlockId>(function.blocks.size());
  std::vector<std::pair<BlockId, uint32_t>> edges;
  for (BlockId block = 1; block < count; ++block) {
    if (!ir::is_loop_header(function, block)) continue;
    has_loop = true;
    for (uint32_t i = 0; i < function.blocks[block].preds.size(); ++i) {
      const BlockId pred = function.blocks[block].preds[i];
      if (pred < block && needs_block(pred)) edges.emplace_back(block, i);
    }
  }
  for (const auto& [block, position] : edges) ir::split_edge(function, block, position);
  if (!edges.empty()) ir::order_blocks(function);
  return has_loop;
}

/// Orders the blocks, and lets no branch lead straight into a loop. Returns whether there is a loop.
bool add_preheaders(ir::Function& function);

/// One loop, for the passes that move code out of it.
class LoopView {
 public:
  /// All loops that have one way in, from a preheader; inner ones first.
  static std::vector<LoopView> all(ir::Function& function, const NaturalLoops& loops);

  [[nodiscard]] bool is_inside(Value value) const {
    return !is_floating((*f_)[value].op) && loops_->contains(header, (*f_)[value].block);
  }
  /// Whether the value is made outside the loop, or by a few pure instructions from such values.
  [[nodiscard]] bool is_invariant(Value value) const;
  /// Moves a value to the preheader, after those of its arguments that are inside. Call `drop_raised` afterwards.
  void raise(Value value) const;
  /// The instructions that every lane runs once it has entered, in order.
  [[nodiscard]] std::vector<Value> certain_instructions() const;

  BlockId header = 0;
  BlockId preheader = 0;
  std::vector<BlockId> blocks;  ///< Its own and its inner loops' headers, ascending.
  bool is_innermost = true;

 private:
  bool has_invariant_args(Value value, unsigned& steps) const;

  ir::Function* f_ = nullptr;
  const NaturalLoops* loops_ = nullptr;
};

/// Takes the raised values out of their old blocks' lists.
void drop_raised(ir::Function& function);

}  // namespace comber::opt

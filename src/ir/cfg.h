#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "ir/function.h"
#include "support/preorder.h"

// Queries and edits of the block graph. Edits keep `preds`, `succs` and the phis' arguments in step.
namespace comber::ir {

/// The reachable blocks; a first successor comes before a second one where the graph allows.
std::vector<BlockId> reverse_post_order(const Function& function);

/// Sets Block::dominator, whatever the order of blocks; `no_block` for the entry and for unreachable blocks.
void compute_dominators(Function& function);

/// Answers questions about the tree in Block::dominator. Each block must come after its dominator.
class DominatorTree {
 public:
  explicit DominatorTree(const Function& function);

  /// In constant time. A block dominates itself.
  [[nodiscard]] bool dominates(BlockId above, BlockId below) const { return order_.is_ancestor(above, below); }
  [[nodiscard]] uint32_t depth(BlockId block) const { return nodes_[block].depth; }
  /// The deepest block that dominates both, in logarithmic time.
  [[nodiscard]] BlockId common_dominator(BlockId a, BlockId b) const;

 private:
  struct Node {
    BlockId parent = 0;
    BlockId far_ancestor = 0;
    uint32_t depth = 0;
  };
  WorkVector<Node> nodes_;
  Preorder order_;
};

/// The phis at the top of a block.
std::span<const Value> phis(const Function& function, BlockId block);

/// Whether an edge leads back to the block, in reverse post-order.
bool is_loop_header(const Function& function, BlockId block);
bool has_loop(const Function& function);

/// Where `pred` stands among the predecessors of `block`, and so in its phis.
uint32_t pred_index(const Function& function, BlockId block, BlockId pred);

/// Appends a block with no instruction and no edge.
BlockId add_block(Function& function);

/// Makes an instruction and appends it to a block.
Value append(Function& function, BlockId block, Inst inst, std::span<const Value> arguments = {});

/// Appends a block holding a jump, and puts it on the edge from predecessor number `position` of `block`.
BlockId split_edge(Function& function, BlockId block, uint32_t position);

/// Moves the instructions from `position` on, and the successors, to an appended block, which it returns.
/// Values that arrive from outside stay in the entry block. The caller gives `block` a terminator and edges.
BlockId split_block(Function& function, BlockId block, uint32_t position);

/// Removes an edge. If `from` ended with a branch, it now ends with a jump.
void remove_edge(Function& function, BlockId from, BlockId to);

/// Makes an edge lead to another block, whose phis are left to the caller.
void redirect_edge(Function& function, BlockId from, BlockId old_target, BlockId new_target);

/// Gives `order[i]` the number i, also in Inst::block and Block::dominator. Blocks that are not listed go, with their
/// edges and phi arguments; no listed block may lead to one.
void renumber_blocks(Function& function, std::span<const BlockId> order);

/// Drops unreachable blocks, numbers the rest in reverse post-order, and sets their dominators.
void order_blocks(Function& function);

}  // namespace comber::ir

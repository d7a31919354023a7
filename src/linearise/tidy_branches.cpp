#include "linearise/tidy_branches.h"

#include <vector>

#include "isa/opcodes.h"
#include "linearise/branches.h"

namespace comber::linearise {
namespace {

using mir::BlockId;
using mir::no_block;

class Tidier {
 public:
  explicit Tidier(mir::Function& function) : function_(function), branches_(function.blocks.size()) {}

  void run() {
    const auto count = static_cast<BlockId>(branches_.size());
    for (BlockId block = 0; block < count; ++block) take_branches(block);
    // Backwards, so that a branch over blocks that turn out empty can leave its own block empty.
    for (BlockId block = count; block-- > 0;) bypass_empty_blocks(branches_[block]);
    const std::vector<BlockId> order = choose_order();
    for (const BlockId block : order) {
      for (BlockId* target : {&branches_[block].taken, &branches_[block].otherwise}) *target = first_with_work(*target);
    }
    rebuild(order);
  }

 private:
  [[nodiscard]] bool is_branch(const mir::Inst& inst) const {
    return inst.pseudo == mir::Pseudo::none && inst.use_count == 1 &&
           function_.uses(inst)[0].kind == mir::Operand::Kind::block;
  }

  void take_branches(BlockId id) {
    mir::Block& block = function_.blocks[id];
    Branches& branches = branches_[id];
    if (!block.succs.empty()) branches.otherwise = id + 1;
    for (; !block.insts.empty() && is_branch(block.insts.back()); block.insts.pop_back()) {
      const mir::Inst& inst = block.insts.back();
      const bool always = inst.opcode == isa::Opcode::s_branch;
      (always ? branches.otherwise : branches.taken) = function_.uses(inst)[0].id;
      if (!always) branches.condition = inst.opcode;
      branches.location = inst.location;
    }
  }

  [[nodiscard]] bool is_empty(BlockId block) const {
    const Branches& branches = branches_[block];
    return block != 0 && function_.blocks[block].insts.empty() && branches.taken == no_block &&
           branches.otherwise != no_block && branches.otherwise != block;
  }

  [[nodiscard]] BlockId first_with_work(BlockId block) const {
    while (block != no_block && is_empty(block)) block = branches_[block].otherwise;
    return block;
  }

  void bypass_empty_blocks(Branches& branches) const {
    branches.taken = first_with_work(branches.taken);
    branches.otherwise = first_with_work(branches.otherwise);
    if (branches.taken == branches.otherwise) branches.taken = no_block;
  }

  /// Allocation puts the blocks of edges after the end of the function. Each goes behind the block that it leaves.
  [[nodiscard]] std::vector<BlockId> choose_order() const {
    auto end = static_cast<BlockId>(branches_.size() - 1);
    while (end > 0 && !function_.blocks[end].succs.empty()) --end;
    std::vector<BlockId> order;
    order.reserve(branches_.size());
    for (BlockId block = 0; block <= end; ++block) {
      if (!is_empty(block)) order.push_back(block);
      for (const BlockId succ : function_.blocks[block].succs) {
        if (succ > end && !is_empty(succ)) order.push_back(succ);
      }
    }
    return order;
  }

  void rebuild(const std::vector<BlockId>& order) {
    std::vector<BlockId> numbers(branches_.size(), no_block);
    std::vector<mir::Block> blocks;
    blocks.reserve(order.size());
    for (const BlockId old : order) {
      numbers[old] = static_cast<BlockId>(blocks.size());
      blocks.push_back(std::move(function_.blocks[old]));
      blocks.back().preds.clear();
      blocks.back().loop_latch = no_block;
    }
    for (BlockId id = 0; id < blocks.size(); ++id) {
      Branches branches = branches_[order[id]];
      for (BlockId* target : {&branches.taken, &branches.otherwise}) {
        if (*target != no_block) *target = numbers[*target];
      }
      write_branches(function_, blocks[id], id, branches);
      for (const BlockId succ : blocks[id].succs) {
        blocks[succ].preds.push_back(id);
        if (succ <= id) blocks[succ].loop_latch = id;
      }
    }
    function_.blocks = std::move(blocks);
  }

  mir::Function& function_;
  std::vector<Branches> branches_;
};

}  // namespace

void tidy_branches(mir::Function& function) {
  if (function.blocks.size() > 1) Tidier(function).run();
}

}  // namespace comber::linearise

#include "sync/inline_assembly.h"

#include <algorithm>
#include <numeric>

#include "isa/opcodes.h"
#include "mir/function.h"

namespace comber::sync {
namespace {

using mir::BlockId;
using mir::Inst;
using mir::Operand;
using mir::Pseudo;

class Expander {
 public:
  explicit Expander(mir::Function& function) : function_(function), firsts_(function.blocks.size() + 1) {}

  void run() {
    for (BlockId id = 0; id < function_.blocks.size(); ++id) {
      firsts_[id + 1] = firsts_[id] + 1;
      for (const Inst& inst : function_.blocks[id].insts) {
        if (inst.pseudo == Pseudo::assembly) firsts_[id + 1] += number_blocks(body_of(inst), 0).back();
      }
    }
    blocks_.resize(firsts_.back());
    for (BlockId id = 0; id < function_.blocks.size(); ++id) rewrite(function_.blocks[id], firsts_[id]);
    for (BlockId id = 0; id < blocks_.size(); ++id) {
      for (const BlockId succ : blocks_[id].succs) {
        blocks_[succ].preds.push_back(id);
        if (succ <= id) blocks_[succ].loop_latch = id;
      }
    }
    function_.blocks = std::move(blocks_);
    function_.statements.clear();
  }

 private:
  [[nodiscard]] std::span<const Inst> body_of(const Inst& assembly) const {
    return function_.statements[assembly.modifiers.immediate];
  }

  /// Null if the instruction is no branch.
  Operand* target_of(const Inst& inst) {
    const std::span<Operand> uses = function_.uses(inst);
    return !uses.empty() && uses.back().kind == Operand::Kind::block ? &uses.back() : nullptr;
  }

  /// The block of each position in a statement and of its end, if the statement is entered from block `entered`.
  std::vector<BlockId> number_blocks(std::span<const Inst> body, BlockId entered) {
    std::vector<BlockId> numbers(body.size() + 1);
    for (size_t position = 0; position < body.size(); ++position) {
      if (const Operand* target = target_of(body[position])) numbers[target->id] = numbers[position + 1] = 1;
    }
    numbers[0] += entered;
    std::partial_sum(numbers.begin(), numbers.end(), numbers.begin());
    return numbers;
  }

  void rewrite(const mir::Block& block, BlockId first) {
    current_ = first;
    for (const Inst& inst : block.insts) {
      if (inst.pseudo == Pseudo::assembly) {
        expand(inst);
        continue;
      }
      if (Operand* target = target_of(inst)) target->id = firsts_[target->id];
      blocks_[current_].insts.push_back(inst);
    }
    for (const BlockId succ : block.succs) blocks_[current_].succs.push_back(firsts_[succ]);
    for (BlockId id = first; id <= current_; ++id) {
      blocks_[id].loop_depth = block.loop_depth;
      blocks_[id].partial = block.partial;
    }
  }

  void move_to(BlockId next) {
    if (next == current_) return;
    mir::Block& block = blocks_[current_];
    const bool falls_through = block.insts.back().opcode != isa::Opcode::s_branch;
    if (falls_through && (block.succs.empty() || block.succs[0] != next)) block.succs.push_back(next);
    current_ = next;
  }

  void expand(const Inst& assembly) {
    const auto add = [&](Inst inst, std::span<const Operand> operands) {
      inst.location = assembly.location;
      blocks_[current_].insts.push_back(
          function_.make(inst, operands.first(inst.def_count), operands.subspan(inst.def_count)));
    };
    const std::span<const Inst> body = body_of(assembly);
    const std::vector<BlockId> numbers = number_blocks(body, current_);
    add({.pseudo = Pseudo::asm_begin}, {});
    for (size_t position = 0; position < body.size(); ++position) {
      move_to(numbers[position]);
      const Inst& inst = body[position];
      const Operand* first = function_.operands.data() + inst.first_operand;
      operands_.assign(first, first + inst.def_count + inst.use_count);
      for (Operand& operand : operands_) {
        if (operand.kind == Operand::Kind::argument) {
          operand.id = function_.operands[assembly.first_operand + operand.id].id;
          operand.kind = Operand::Kind::reg;
        } else if (operand.kind == Operand::Kind::block) {
          operand.id = numbers[operand.id];
          blocks_[current_].succs.push_back(operand.id);
        }
      }
      add(inst, operands_);
    }
    move_to(numbers.back());
    add({.pseudo = Pseudo::asm_end}, {});
  }

  mir::Function& function_;
  std::vector<BlockId> firsts_;  ///< Per old block, the first of the new ones that it becomes.
  std::vector<mir::Block> blocks_;
  std::vector<Operand> operands_;
  BlockId current_ = 0;
};

}  // namespace

void expand_inline_assembly(mir::Function& function) {
  if (!function.statements.empty()) Expander(function).run();
}

}  // namespace comber::sync

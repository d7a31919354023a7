#pragma once

#include <bitset>

#include "regalloc/copies.h"
#include "regalloc/edges.h"
#include "regalloc/ranges.h"

namespace comber::regalloc {

/// Tells what an assignment of registers means for each edge.
class EdgeSource {
 public:
  /// Appends the moves that the edge needs; some may change nothing.
  virtual void add_moves(mir::BlockId from, uint32_t edge, std::vector<Move>& moves) = 0;
  /// Appends at least the registers whose contents the edge passes on, though none of its moves names them.
  virtual void add_unmoved_registers(mir::BlockId /*from*/, uint32_t /*edge*/, std::vector<Location>& /*registers*/) {}

 protected:
  ~EdgeSource() = default;
};

/// Collects an assignment of registers and its copies. The blocks stay as they are until `commit`.
class Rewriter {
 public:
  Rewriter(mir::Function& function, const LiveRanges& live, const RegisterFile& file, SpillMemory& memory);

  /// Whether the instruction is a reg_sequence or a phi that this run removes.
  [[nodiscard]] bool is_our_copy(const mir::Inst& inst) const {
    if (inst.pseudo != mir::Pseudo::reg_sequence && inst.pseudo != mir::Pseudo::phi) return false;
    const mir::Operand& result = function_.operands[inst.first_operand];
    return on_side(file_.side, result.is_value() ? function_.banks[result.id] : bank_at(result.id));
  }

  /// These two return false if a copy needs a temporary and no register is free.
  bool copy_before(mir::BlockId block, size_t index, std::span<const Move> moves, const FreeRegisters& free);
  bool resolve_edges(EdgeSource& source);

  /// Changes the function. `register_for(index, value)` gives the register of the operand at that index of the pool.
  template <typename RegisterFor>
  void commit(RegisterFor register_for) {
    for (mir::BlockId id = 0; id < function_.blocks.size(); ++id) {
      for (const uint32_t index : live_.involved(id)) {
        mir::Inst& inst = function_.blocks[id].insts[index];
        if (is_our_copy(inst)) {
          edits_.erase(id, inst);
          continue;
        }
        for (uint32_t i = inst.first_operand; i < inst.first_operand + inst.def_count + inst.use_count; ++i) {
          mir::Operand& operand = function_.operands[i];
          if (is_value_on(file_.side, function_, operand))
            redirect(operand, mir::Operand::reg(register_for(i, operand.id)));
        }
      }
    }
    insert_code();
  }

 private:
  void insert_code();
  bool resolve_edge(EdgeSource& source, mir::BlockId from, uint32_t edge);
  bool write_before_branch(EdgeSource& source, mir::BlockId block, uint32_t edge);
  void note_live_registers(EdgeSource& source, mir::BlockId from, uint32_t edge);
  bool write_edge_moves(mir::BlockId from);

  mir::Function& function_;
  const LiveRanges& live_;
  const RegisterFile& file_;
  SpillMemory& memory_;
  CopyWriter writer_;
  Edits edits_;
  std::vector<EdgeCode> split_;
  std::vector<bool> hoisted_;  ///< Per block: an edge's copies precede its branch.
  std::vector<Move> moves_;
  std::vector<Move> other_moves_;
  std::vector<Location> unmoved_;
  std::bitset<first_slot> needed_;
  std::vector<mir::Inst> code_;
};

}  // namespace comber::regalloc

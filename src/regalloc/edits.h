#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "mir/function.h"

namespace comber::regalloc {

/// Instructions waiting to enter a function, so that indices stay valid until `apply`.
class Edits {
 public:
  /// Orders insertions before the same instruction; within a turn they keep the order of the calls.
  enum class Turn : uint8_t { first, middle, last };

  void insert(mir::BlockId block, size_t index, const mir::Inst& inst, Turn turn = Turn::middle) {
    insertions_.emplace_back() = {uint64_t{block} << 32 | index << 2 | static_cast<uint32_t>(turn), insts_.size()};
    insts_.push_back(inst);
  }
  void insert(mir::BlockId block, size_t index, std::span<const mir::Inst> code, Turn turn = Turn::middle) {
    for (const mir::Inst& inst : code) insert(block, index, inst, turn);
  }

  /// Marks an instruction of `block` for `apply` to drop.
  void erase(mir::BlockId block, mir::Inst& inst) {
    inst = {};
    if (swept_.empty() || swept_.back() != block) swept_.push_back(block);
  }

  void apply(mir::Function& function);

 private:
  struct Insertion {
    uint64_t place;  ///< The block, the index and the turn.
    size_t inst;

    [[nodiscard]] mir::BlockId block() const { return static_cast<mir::BlockId>(place >> 32); }
    [[nodiscard]] size_t index() const { return static_cast<uint32_t>(place) >> 2; }
  };

  WorkVector<Insertion> insertions_;
  WorkVector<mir::Inst> insts_;
  WorkVector<mir::BlockId> swept_;
};

inline mir::Inst make_copy(mir::Function& function, mir::Operand to, mir::Operand from, uint32_t location = 0) {
  const auto plain = [](const mir::Operand& operand) { return mir::Operand{operand.id, operand.kind, operand.count}; };
  return function.make({.pseudo = mir::Pseudo::reg_sequence, .location = location}, {plain(to)}, {plain(from)});
}

/// Makes `operand` name other registers or values, keeping its modifiers.
inline void redirect(mir::Operand& operand, const mir::Operand& to) {
  operand.id = to.id;
  operand.kind = to.kind;
}

}  // namespace comber::regalloc

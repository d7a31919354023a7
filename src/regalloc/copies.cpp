#include "regalloc/copies.h"

#include <algorithm>

#include "isa/opcodes.h"
#include "support/error.h"

namespace comber::regalloc {

using isa::Bank;
using isa::Opcode;
using mir::Operand;

bool CopyWriter::write(std::span<const Move> moves, const FreeRegisters& free, uint32_t location,
                       std::vector<mir::Inst>& code) {
  code.clear();
  pending_.clear();
  for (const Move& move : moves) {
    if (move.changes()) pending_.push_back(move);
  }
  moves_ = moves;
  free_ = &free;
  code_ = &code;
  temporaries_.reset();
  const bool written = pending_.size() == 1 ? write_move(pending_[0].to, pending_[0].from) : write_in_order();
  for (mir::Inst& inst : code) inst.location = location;
  return written;
}

bool CopyWriter::write_in_order() {
  if (pending_.empty()) return true;
  std::sort(pending_.begin(), pending_.end(), [](const Move& a, const Move& b) { return a.to < b.to; });
  uses_.resize(first_slot + memory_.slots());
  for (uint32_t i = 0; i < pending_.size(); ++i) {
    uses_[pending_[i].to].writer = i + 1;
    if (pending_[i].from.is_reg()) ++uses_[pending_[i].from.id].readers;
  }
  // Moves that are ready from the start go first, which keeps neighbouring registers together.
  bool written = true;
  for (const Move& move : pending_) {
    if (uses_[move.to].readers != 0) continue;
    written = written && write_move(move.to, move.from);
    uses_[move.to].writer = 0;
    if (move.from.is_reg()) --uses_[move.from.id].readers;
  }
  for (uint32_t i = 0; i < pending_.size(); ++i) written = written && write_chain(i);
  for (uint32_t i = 0; i < pending_.size(); ++i) {
    if (written && uses_[pending_[i].to].writer != 0) written = break_cycle(i);
  }
  if (!written) uses_.clear();
  return written;
}

/// Writes a move if nothing still reads its destination, and then the moves that were waiting for it.
bool CopyWriter::write_chain(uint32_t index) {
  while (true) {
    const Move& move = pending_[index];
    Use& destination = uses_[move.to];
    if (destination.writer == 0 || destination.readers != 0) return true;
    if (!write_move(move.to, move.from)) return false;
    destination.writer = 0;
    if (!move.from.is_reg()) return true;
    Use& source = uses_[move.from.id];
    --source.readers;
    if (source.writer == 0) return true;
    index = source.writer - 1;
  }
}

bool CopyWriter::break_cycle(uint32_t index) {
  const Location start = pending_[index].to;
  bool swappable = function_.target.supports(Opcode::v_swap_b32);
  uint32_t last = index;
  for (;; last = uses_[pending_[last].from.id].writer - 1) {
    swappable = swappable && bank_at(pending_[last].to) == Bank::vgpr;
    if (pending_[last].from.id == start) break;
  }
  if (swappable) {
    for (Location at = start; uses_[at].writer != 0;) {
      const Location next = pending_[uses_[at].writer - 1].from.id;
      uses_[at] = {};
      if (next == start) break;
      const Operand a = Operand::reg(at);
      const Operand b = Operand::reg(next);
      const std::array<Operand, 3> operands = {a, b, a};
      const isa::Row& row = isa::row(Opcode::v_swap_b32);
      code_->push_back(function_.make({.opcode = Opcode::v_swap_b32}, std::span(operands).first(row.def_count),
                                      std::span(operands).subspan(1, row.use_count)));
      at = next;
    }
    return true;
  }
  parked_ = find_temporary();
  if (parked_ == nowhere) return false;
  write_direct(parked_, Operand::reg(start));
  pending_[last].from.id = parked_;
  uses_[start].readers = 0;
  ++uses_[parked_].readers;
  const bool written = write_chain(index);
  parked_ = nowhere;
  return written;
}

bool CopyWriter::write_move(Location to, const Operand& from) {
  if (!needs_temporary(to, from)) {
    write_direct(to, from);
    return true;
  }
  const Location temporary = find_temporary();
  if (temporary == nowhere) return false;
  write_direct(temporary, from);
  write_direct(to, Operand::reg(temporary));
  return true;
}

bool CopyWriter::needs_temporary(Location to, const Operand& from) const {
  const isa::Target& target = function_.target;
  const Bank to_bank = bank_at(to);
  if (to_bank == Bank::sgpr || to_bank == Bank::vgpr) return false;
  if (from.is_constant()) {
    const bool takes_inline = to_bank == Bank::agpr || file_.side == Side::scalar;
    return !takes_inline || !isa::is_inline_constant(target, isa::ValueType::b32, from.id);
  }
  const Bank from_bank = from.is_reg() ? bank_at(from.id) : Bank::sgpr;
  if (from_bank == (file_.side == Side::scalar ? Bank::sgpr : Bank::vgpr)) return false;
  if (to_bank == slot_bank && from_bank != Bank::agpr) return true;
  return !target.has(isa::Feature::unified_agprs);
}

void CopyWriter::write_direct(Location to, const Operand& from) {
  if (to >= first_slot) return memory_.store(to - first_slot, from, *code_);
  const Bank from_bank = from.is_reg() ? bank_at(from.id) : Bank::sgpr;
  if (from_bank == slot_bank) return memory_.load(to, from.id - first_slot, *code_);
  Opcode opcode = Opcode::s_mov_b32;
  if (bank_at(to) == Bank::vgpr) {
    opcode = from_bank == Bank::agpr ? Opcode::v_accvgpr_read_b32 : Opcode::v_mov_b32;
  } else if (bank_at(to) == Bank::agpr) {
    opcode = from_bank == Bank::agpr ? Opcode::v_accvgpr_mov_b32 : Opcode::v_accvgpr_write_b32;
  } else {
    COMBER_ASSERT(from_bank == Bank::sgpr);
  }
  code_->push_back(function_.make({.opcode = opcode}, {Operand::reg(to)}, {from}));
}

Location CopyWriter::find_temporary() {
  if (temporaries_) return (*temporaries_)[parked_ == nowhere ? 0 : 1];
  const Bank bank = file_.side == Side::scalar ? Bank::sgpr : Bank::vgpr;
  const Location first = first_register(bank);
  std::array<bool, isa::reg::a0 - isa::reg::v0> named{};
  const auto note = [&](Location reg) {
    if (reg - first < named.size()) named[reg - first] = true;
  };

  for (const Move& move : moves_) {
    note(move.to);
    if (move.from.is_reg()) note(move.from.id);
  }
  temporaries_ = {nowhere, nowhere};
  for (uint32_t i = 0, found = 0; i < file_.limit(bank) && found < 2; ++i) {
    if (!named[i] && free_->is_free(first + i)) (*temporaries_)[found++] = first + i;
  }
  return find_temporary();
}

}  // namespace comber::regalloc

#pragma once

#include <optional>
#include <span>
#include <vector>

#include "regalloc/spill_memory.h"

namespace comber::regalloc {

/// One dword of a parallel copy. The source is a location (as a register operand), a constant, or an SGPR value.
struct Move {
  Location to;
  mir::Operand from;

  [[nodiscard]] bool changes() const {
    return from.kind != mir::Operand::Kind::undef && !(from.is_reg() && from.id == to);
  }
};

/// Tells which registers hold nothing at a copy, apart from those that its moves name.
class FreeRegisters {
 public:
  [[nodiscard]] virtual bool is_free(Location reg) const = 0;

 protected:
  ~FreeRegisters() = default;
};

/// Turns parallel copies into instructions that leave scc alone. `shrink` later joins pairs of them.
class CopyWriter {
 public:
  CopyWriter(mir::Function& function, const RegisterFile& file, SpillMemory& memory)
      : function_(function), file_(file), memory_(memory) {}

  /// Replaces `code`. Returns false if it needs a temporary and no register is free.
  bool write(std::span<const Move> moves, const FreeRegisters& free, uint32_t location, std::vector<mir::Inst>& code);

 private:
  struct Use {
    uint32_t readers = 0;
    uint32_t writer = 0;  ///< One more than the index of the pending move into this location.
  };

  bool write_in_order();
  bool write_chain(uint32_t index);
  bool break_cycle(uint32_t index);
  bool write_move(Location to, const mir::Operand& from);
  [[nodiscard]] bool needs_temporary(Location to, const mir::Operand& from) const;
  void write_direct(Location to, const mir::Operand& from);
  Location find_temporary();

  mir::Function& function_;
  const RegisterFile& file_;
  SpillMemory& memory_;
  WorkVector<Use> uses_;  ///< By location; all zero between copies.
  WorkVector<Move> pending_;

  std::span<const Move> moves_;
  const FreeRegisters* free_ = nullptr;
  std::vector<mir::Inst>* code_ = nullptr;
  std::optional<std::array<Location, 2>> temporaries_;
  Location parked_ = nowhere;  ///< The temporary that holds a value of the cycle being broken.
};

}  // namespace comber::regalloc

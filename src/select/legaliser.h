#pragma once

#include <optional>

#include "select/copier.h"

namespace comber::select {

/// Emits ALU instructions within the chip's rules for operands: forms, literals and the constant bus.
class Legaliser : public Copier {
 public:
  using Copier::Copier;

  /// A scalar instruction with fresh results, of which it gives the first. Vector sources must be uniform.
  Operand salu(Opcode opcode, std::initializer_list<Operand> sources);
  /// A vector instruction with fresh results, of which it gives the first. It picks the form, folds subword and DPP
  /// sources, and copies whatever the chip cannot read in place.
  Operand valu(Opcode opcode, std::span<const Operand> sources, const isa::Modifiers& modifiers = {});
  Operand valu(Opcode opcode, std::initializer_list<Operand> sources, const isa::Modifiers& modifiers = {}) {
    return valu(opcode, std::span(sources.begin(), sources.size()), modifiers);
  }
  /// An instruction that does two operations on three dwords, if the chip has it and can read them in place.
  std::optional<Operand> fuse(Opcode opcode, Operand a, Operand b, Operand c, const isa::Modifiers& modifiers = {});
  /// The form that restricts operands least.
  [[nodiscard]] isa::Form general_form(Opcode opcode) const;
  /// Makes sources legal for the instruction's form, emitting copies before it.
  void legalise(mir::Inst& inst, std::span<Operand> sources);
  /// Whether one VOP3 instruction can read these dwords with no copy to a VGPR.
  [[nodiscard]] bool fits_constant_bus(std::initializer_list<Operand> sources) const;
  /// `base + offset` in a VGPR, shared with neighbours that need the same sum.
  Operand offset_address(Operand base, uint32_t offset);

  /// A DPP move, which its reader may take over if `single_use`. `old` is absent if every lane is written.
  Operand move_dpp(Operand source, Operand old, const isa::Modifiers& modifiers, bool single_use);

 private:
  struct DppMove {
    isa::Modifiers modifiers;
    Operand old;
  };

  Operand result_for_unwritten_lanes(Opcode opcode, Operand old, Operand other);
  bool fold_dpp(mir::Inst& inst, std::span<Operand> sources, Operand& old);
  bool fold_sdwa(mir::Inst& inst, std::span<Operand> sources);
  void fold_op_sel(const mir::Inst& inst, std::span<Operand> sources);
  bool use_short_literal_form(mir::Inst& inst, std::span<Operand> sources);

  std::vector<DppMove> dpp_moves_;
};

}  // namespace comber::select

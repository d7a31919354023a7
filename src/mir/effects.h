#pragma once

#include "isa/table.h"
#include "mir/function.h"

// What the ISA table says of an opcode, extended to forms, named registers and pseudos.
namespace comber::mir {

/// The row's effects, plus those of a DPP form, of the instruction's flags, and of operands that name exec or scc.
/// A reg_sequence into a vector bank reads exec; no reg_sequence changes scc. A call has every effect that a callee may
/// have.
isa::Effect effects_of(const Function& function, const Inst& inst);

/// Whether an operand is exec, scc or another register between the SGPRs and the VGPRs. Few are.
bool names_special_register(const Function& function, const Inst& inst);

/// A reg_sequence counts as the moves that it may become; a pseudo that emits nothing has Unit::none.
isa::Unit unit_of(const Function& function, const Inst& inst);

/// Whether the last source has no slot, and only says what the result's registers held before.
inline bool has_old_value(const Inst& inst, const isa::Row& row) {
  return row.format == isa::Format::image ? inst.has(InstFlag::tied) : inst.use_count > row.use_count;
}
/// The sources that are encoded.
inline unsigned encoded_use_count(const Inst& inst, const isa::Row& row) {
  return inst.use_count - (has_old_value(inst, row) ? 1 : 0);
}

/// A move whose source may be a whole run, of which an index picks one register. Only the first is encoded.
bool is_indexed_move(const Inst& inst);

inline constexpr unsigned not_tied = ~0U;
/// The index of the source that must be in the first result's registers, or `not_tied`.
unsigned tied_source(const Function& function, const Inst& inst);

/// A pseudo terminator, a real branch, or the end of the program. A call is none.
bool is_terminator(const Inst& inst);

/// Whether the instruction may be deleted once none of its results is read. Never if it writes a physical register.
/// One that writes scc is removable only if scc is dead too, which the caller must check.
bool is_removable(const Function& function, const Inst& inst);

/// The bank of a value or register operand.
inline isa::Bank bank_of(const Function& function, const Operand& operand) {
  return operand.is_value() ? function.banks[operand.id] : isa::bank_of(static_cast<isa::Reg>(operand.id));
}

/// For a real instruction without values. A block or symbol operand becomes Kind::symbol, with its id in `value`.
/// The old value of a DPP or SDWA instruction is dropped, as it has no slot.
isa::Instruction to_instruction(const Function& function, const Inst& inst);

/// The reverse, for inline assembly. Fails on a symbol, or a 64-bit constant that no Operand can hold.
Inst from_instruction(Function& function, const isa::Instruction& instruction);

}  // namespace comber::mir

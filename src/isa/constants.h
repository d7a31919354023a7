#pragma once

// How registers and constants are numbered in operand fields. Not for other folders.

#include <cstdint>
#include <optional>

#include "isa/encoding.h"

namespace comber::isa {

/// Values of a source field.
namespace code {
inline constexpr unsigned zero = 128, most_positive = 192, most_negative = 208;
inline constexpr unsigned dpp8 = 233, dpp8_fetch_inactive = 234;
inline constexpr unsigned first_float = 240, last_float = 248;
inline constexpr unsigned sdwa = 249, dpp = 250;
inline constexpr unsigned long_literal = 254, literal = 255;
inline constexpr unsigned first_vgpr = 256;
inline constexpr unsigned none = 512;
}  // namespace code

constexpr bool is_64_bit(ValueType type) { return type == ValueType::b64 || type == ValueType::f64; }
constexpr bool is_16_bit(ValueType type) {
  return type == ValueType::b16 || type == ValueType::f16 || type == ValueType::bf16;
}

/// The type in which a slot reads a constant. It is never `lane_mask`.
inline ValueType constant_type(const Entry& entry, unsigned slot, OperandMod mods) {
  const ValueType type = entry.row.slots[slot].type;
  if (type == ValueType::lane_mask) return entry.target.wave_size == 64 ? ValueType::b64 : ValueType::b32;
  if (!entry.signature.has(Quirk::mixes_f16 | Quirk::mixes_bf16) || !has_any(mods, OperandMod::op_sel_hi)) return type;
  return entry.signature.has(Quirk::mixes_f16) ? ValueType::f16 : ValueType::bf16;
}

/// The source field that gives these bits; `code::none` if there is none.
unsigned inline_code(ValueType type, uint64_t bits);
/// The bits that a source field gives; empty if it is no inline constant.
std::optional<uint64_t> inline_value(ValueType type, unsigned field);

/// Whether an inline float fills both halves of the opcode's packed source.
inline bool repeats_floats(const Entry& entry) {
  return entry.opcode == Opcode::v_pk_fmac_f16 && entry.generation() >= 11;
}
unsigned inline_code(const Entry& entry, ValueType type, uint64_t bits);

/// The bits that a 32-bit literal gives.
uint64_t literal_value(ValueType type, bool is_signed, uint32_t literal);
/// The 32-bit literal that comes nearest to giving these bits.
uint32_t literal_dword(ValueType type, uint64_t bits);

/// The field for a scalar register; `code::none` if the chip lacks it.
unsigned scalar_code(const Target& target, Reg r);
/// The scalar register that a field names; empty if it names none on this chip.
std::optional<Reg> scalar_register(const Target& target, unsigned field);

/// Why the chip has no such run of registers for this opcode; null if it has.
const char* register_problem(const Entry& entry, Reg first, unsigned count);

}  // namespace comber::isa

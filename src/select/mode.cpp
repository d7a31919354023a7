// Reading and writing hardware registers, MODE above all.
#include <algorithm>

#include "program/hardware_field.h"
#include "select/intrinsics.h"

namespace comber::select {
namespace {

using enum Opcode;

/// Two bits for f32, then two for f64 and f16.
constexpr uint32_t rounding_field = HardwareField{HardwareField::mode, 0, 4}.encode();

/// LLVM numbers the four modes that both fields share 0 to 3, and the twelve mixed ones 8 to 19. Leaving out that
/// gap, each direction of the mapping is sixteen nibbles.
constexpr unsigned numbering_gap = 4;
struct RoundingTables {
  uint64_t to_hardware = 0;
  uint64_t from_hardware = 0;
};
constexpr RoundingTables rounding = [] {
  RoundingTables tables;
  uint64_t next_mixed = 4;
  for (uint64_t single = 0; single < 4; ++single) {
    for (uint64_t wide = 0; wide < 4; ++wide) {
      const uint64_t index = single == wide ? (single + 1) % 4 : next_mixed++;
      const uint64_t bits = single | wide << 2;
      tables.to_hardware |= bits << (4 * index);
      tables.from_hardware |= index << (4 * bits);
    }
  }
  return tables;
}();

/// The table's nibble at `index`, in the low bits.
Operand look_up(Selector& s, uint64_t table, Operand index) {
  const Operand nibbles =
      s.run({number(static_cast<uint32_t>(table)), number(static_cast<uint32_t>(table >> 32))}, Bank::sgpr);
  return dword_of(s.salu(s_lshr_b64, {nibbles, shift(s, Op::shl, index, number(2))}), 0);
}

void write_register(Selector& s, uint32_t field, Operand source) {
  s.emit({.opcode = source.is_constant() ? s_setreg_imm32_b32 : s_setreg_b32}, {}, {number(field), s.scalar(source)});
}

}  // namespace

void select_set_register(Selector& s, Value value) {
  write_register(s, s.immediate(s.arg(value, 0)) & 0xffff, s.get(s.arg(value, 1)));
}

void select_cycle_counter(Selector& s, Value value) {
  // HW_REG_SHADER_CYCLES has 20 bits, or 32 and an upper half of its own.
  constexpr uint32_t low_register = 29;
  constexpr uint32_t high_register = 30;
  const auto read = [&](uint32_t id, uint32_t bits) {
    const Operand result = s.salu(s_getreg_b32, {number(HardwareField{id, 0, bits}.encode())});
    s.last().flags |= mir::InstFlag::verbatim;
    return result;
  };
  if (!s.target.has(Feature::wide_cycle_counter)) return s.define(value, read(low_register, 20), number(0));
  // If the upper half changed between the reads, then the new one with a low half of zero is a time between them.
  const Operand before = read(high_register, 32);
  const Operand low = read(low_register, 32);
  const Operand high = read(high_register, 32);
  s.salu(s_cmp_eq_u32, {before, high});
  s.define(value, s.salu(s_cselect_b32, {low, number(0)}), high);
}

void select_set_rounding(Selector& s, Value value) {
  const Operand mode = s.scalar(s.get(s.arg(value, 0)));
  if (mode.is_constant()) {
    const uint32_t index = std::min({mode.id, mode.id - numbering_gap, 15U});
    return write_register(s, rounding_field, number(rounding.to_hardware >> (4 * index) & 15));
  }
  const Operand index = s.salu(s_min_u32, {mode, add(s, mode, number(-numbering_gap))});
  write_register(s, rounding_field, look_up(s, rounding.to_hardware, index));
}

void select_get_rounding(Selector& s, Value value) {
  const Operand bits = s.salu(s_getreg_b32, {number(rounding_field)});
  const Operand index = bitwise(s, Op::bit_and, look_up(s, rounding.from_hardware, bits), number(15));
  const Operand mixed = add(s, index, number(numbering_gap));
  s.salu(s_cmp_lt_u32, {index, number(4)});
  s.define(value, s.salu(s_cselect_b32, {index, mixed}));
}

}  // namespace comber::select

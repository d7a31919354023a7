#include "isa/table.h"

#include <algorithm>
#include <bit>
#include <span>

#include "isa/constants.h"
#include "isa/encoding.h"
#include "isa/features.h"

namespace comber::isa {
namespace {

constexpr Accepts vector_registers = Accepts::vgpr | Accepts::agpr;
constexpr uint8_t first_narrow_format = 2;  // The formats are fp8, bf8, fp6, bf6 and fp4.

unsigned element_bits(uint8_t matrix_format) {
  return matrix_format < first_narrow_format ? 8 : matrix_format < 4 ? 6 : 4;
}

Word knob(Knob which, unsigned value) { return Word{value} << place(which); }
uint8_t knob_value(Word bits, Knob which, unsigned width) { return bits >> place(which) & ((1U << width) - 1); }

struct FlagKnob {
  Flag flag;
  Knob knob;
};
constexpr std::array<FlagKnob, 5> flag_knobs{{{Flag::clamp, Knob::clamp},
                                              {Flag::reuse_a, Knob::reuse_a},
                                              {Flag::reuse_b, Knob::reuse_b},
                                              {Flag::fetch_inactive, Knob::fetch_inactive},
                                              {Flag::bound_ctrl, Knob::bound_ctrl}}};

constexpr OperandMod encoded_mods =
    OperandMod::neg | OperandMod::abs | OperandMod::sext | OperandMod::op_sel | OperandMod::op_sel_hi;

}  // namespace

Word pack_modifiers(const Instruction& instruction) {
  uint64_t mods = 0;
  const unsigned count = std::min<unsigned>(instruction.def_count + instruction.use_count, Instruction::max_slots);
  for (unsigned slot = 0; slot < count; ++slot) {
    mods |= uint64_t{to_bits(instruction.operands[slot].mods & encoded_mods)} << (slot * 8);
  }
  const Modifiers& m = instruction.modifiers;
  if (m == Modifiers{}) return mods;
  // A value too large for its knob sets the last bit, which no opcode accepts.
  const bool overflows = m.omod > 3 || (m.cbsz | m.blgp | m.scale_a | m.scale_b) > 7 || (m.abid | m.selector) > 15;
  Word bits = mods | Word{overflows} << 127 | knob(Knob::omod, m.omod) | knob(Knob::cbsz, m.cbsz) |
              knob(Knob::blgp, m.blgp) | knob(Knob::abid, m.abid) | knob(Knob::selector, m.selector) |
              knob(Knob::scale_a, m.scale_a) | knob(Knob::scale_b, m.scale_b);
  const bool dpp = is_dpp(instruction.form);
  const Flag flags = dpp ? m.flags & ~(Flag::fetch_inactive | Flag::bound_ctrl) : m.flags;
  for (const FlagKnob& pair : flag_knobs) bits |= knob(pair.knob, has_any(flags, pair.flag) ? 1 : 0);
  return dpp ? bits : bits | knob(Knob::table, static_cast<uint32_t>(m.immediate));
}

void unpack_modifiers(Word bits, Instruction& instruction) {
  for (unsigned slot = 0; slot < Instruction::max_slots; ++slot) {
    instruction.operands[slot].mods |= static_cast<OperandMod>(static_cast<uint64_t>(bits) >> (slot * 8));
  }
  if (bits >> 64 == 0) return;
  Modifiers& m = instruction.modifiers;
  m.omod |= knob_value(bits, Knob::omod, 2);
  m.cbsz |= knob_value(bits, Knob::cbsz, 3);
  m.blgp |= knob_value(bits, Knob::blgp, 3);
  m.abid |= knob_value(bits, Knob::abid, 4);
  m.selector |= knob_value(bits, Knob::selector, 4);
  m.scale_a |= knob_value(bits, Knob::scale_a, 3);
  m.scale_b |= knob_value(bits, Knob::scale_b, 3);
  m.immediate |= knob_value(bits, Knob::table, 8);
  for (const FlagKnob& pair : flag_knobs) {
    if (knob_value(bits, pair.knob, 1) != 0) m.flags |= pair.flag;
  }
}

Accepts Entry::narrowed_accepts(unsigned slot) const {
  const Accepts general = shape.accepts[slot];
  const Field place = field(slot);
  const bool is_source = place >= Field::src0 && place <= Field::src2 && row.slots[slot].type != ValueType::lane_mask;
  if (!is_source) return general;
  const bool is_first = place == Field::src0;
  if (form == Form::sdwa) return general & ~Accepts::literal;
  if (is_wide && is_dpp(form)) {
    const bool is_packed = format == Format::vop3p;
    const bool is_fp8_dot = is_packed && row.slots[1].type == ValueType::b32;
    const bool takes_scalars =
        place == Field::src2 ? !is_fp8_dot : place == Field::src1 && target.has(Feature::dpp_scalar_src1) && !is_packed;
    return general & (takes_scalars ? ~Accepts::literal : vector_registers);
  }
  if (!is_first || is_dpp(form)) return general & vector_registers;
  // The short encodings of gfx9 take a literal where VOP3 does not; it uses the constant bus as an SGPR does.
  return has_all(general, Accepts::sgpr | Accepts::inline_constant) ? general | Accepts::literal : general;
}

unsigned Entry::dwords(unsigned slot, const Modifiers& modifiers) const {
  const unsigned usual = usual_dwords(slot);
  const Field place = field(slot);
  if (signature.has(Quirk::formats) && (place == Field::src0 || place == Field::src1)) {
    return usual * element_bits(place == Field::src0 ? modifiers.cbsz : modifiers.blgp) / 8;
  }
  if (!is_buffer(format)) return usual;
  if (place == Field::address) return std::popcount(to_bits(modifiers.flags & (Flag::offen | Flag::idxen)));
  return (place == Field::dst || place == Field::tied) && has_any(modifiers.flags, Flag::tfe) ? usual + 1 : usual;
}

Opcode find_spelling(std::string_view mnemonic) {
  const std::span<const Spelling> all(spellings, spelling_count);
  const auto found = std::ranges::lower_bound(all, mnemonic, {}, [](const Spelling& s) { return text_at(s.text); });
  return found != all.end() && text_at(found->text) == mnemonic ? found->opcode : Opcode::invalid;
}

bool Target::supports(Opcode opcode) const {
  return (row(opcode).instruction_sets >> static_cast<unsigned>(processor->instruction_set) & 1) != 0;
}

ChipSet chips_with(Opcode opcode) {
  ChipSet chips;
  for (const Processor& processor : processors()) {
    if (Target{&processor}.supports(opcode)) chips = chips | processor.chip;
  }
  return chips;
}

std::string_view name(Opcode opcode) { return text_at(signatures[static_cast<unsigned>(opcode)].name); }

std::optional<Opcode> find_opcode(std::string_view name) {
  const Opcode opcode = find_spelling(name);
  if (opcode == Opcode::invalid || isa::name(opcode) != name) return std::nullopt;
  return opcode;
}

bool has_form(const Target& target, Opcode opcode, Form form) {
  const Entry entry(target, opcode, form);
  return entry.form == form && entry.exists();
}

Accepts accepts(const Target& target, Opcode opcode, Form form, unsigned index) {
  const Entry entry(target, opcode, form);
  if (!entry.exists() || index >= entry.slot_count()) return Accepts::none;
  // llvm-mc refuses several flat atomics on AGPRs, and drops sc1 from others.
  if (is_flat(entry.format) && entry.row.has(Effect::atomic)) return entry.accepts(index) & ~Accepts::agpr;
  // LLVM's syntax has only 16-bit literals for a source that may be either 16 or 32 bits.
  const bool mixes = entry.signature.has(Quirk::mixes_f16 | Quirk::mixes_bf16) ||
                     (entry.shape.is_half(index) && !is_16_bit(entry.row.slots[index].type));
  return mixes ? entry.accepts(index) & ~Accepts::literal : entry.accepts(index);
}

OperandMod accepted_mods(const Target& target, Opcode opcode, Form form, unsigned index) {
  const Entry entry(target, opcode, form);
  if (!entry.exists() || index >= entry.slot_count()) return OperandMod::none;
  const auto mods = static_cast<OperandMod>(entry.modifiers().places >> (index * 8));
  if (entry.shape.halves == 0) return mods;
  // After gfx11, LLVM's assembler reads `.h` only on request.
  if (entry.generation() == 11 && entry.shape.is_half(index)) return mods | OperandMod::op_sel;
  return entry.shape.has(Trait::high_needs_halves | Trait::only_halves) ? mods & ~OperandMod::op_sel : mods;
}

Format format_of(const Target& target, Opcode opcode) { return Entry(target, opcode, Form::native).format; }

unsigned slot_dwords(const Target& target, Opcode opcode, unsigned index, const Modifiers& modifiers) {
  return Entry(target, opcode, Form::native).dwords(index, modifiers);
}

unsigned constant_bus_limit(const Target& target, Opcode opcode) {
  const bool is_long_shift =
      opcode == Opcode::v_lshlrev_b64 || opcode == Opcode::v_lshrrev_b64 || opcode == Opcode::v_ashrrev_i64;
  return is_long_shift ? 1 : target.processor->constant_bus_limit;
}

unsigned matrix_passes(const Target& target, Opcode opcode, const Modifiers& modifiers) {
  const Entry entry(target, opcode, Form::native);
  const bool is_narrow = entry.signature.has(Quirk::formats) && modifiers.cbsz >= first_narrow_format &&
                         modifiers.blgp >= first_narrow_format;
  return is_narrow ? entry.shape.passes / 2 : entry.shape.passes;
}

bool is_inline_constant(const Target& target, ValueType type, uint64_t bits) {
  if (type == ValueType::lane_mask && target.wave_size == 64) type = ValueType::b64;
  return type != ValueType::field && inline_code(type, bits) != code::none;
}

bool fits_literal(const Target& target, Opcode opcode, unsigned index, uint64_t bits) {
  const Entry entry(target, opcode, Form::native);
  const ValueType type = constant_type(entry, index, OperandMod::none);
  if (!is_64_bit(type)) return true;
  const bool is_signed = (entry.signature.signed_slots >> index & 1) != 0;
  // VOP3, the general form of a vector instruction, has no room for a literal of 64 bits.
  if (target.has(Feature::literal64) && !is_vector(entry.format)) return true;
  return literal_value(type, is_signed, literal_dword(type, bits)) == bits;
}

OffsetRange offset_range(const Target& target, Format format) {
  const unsigned generation = target.processor->generation;
  const int32_t flat_limit = generation == 10 ? 1 << 11 : generation < 12 ? 1 << 12 : 1 << 23;
  switch (format) {
    // Negative scalar offsets encode, but not for buffers, and are wrong when the sum with soffset is negative.
    case Format::smem: return {0, generation < 12 ? (1 << 20) - 1 : (1 << 23) - 1};
    case Format::ds: return {0, 0xffff};
    case Format::global: return {-flat_limit, flat_limit - 1};
    // Several chips mishandle a negative scratch offset: with an SGPR base (gfx9), or unaligned (gfx10 to gfx12).
    case Format::scratch: return {0, flat_limit - 1};
    case Format::flat:
      return {generation < 12 ? 0 : -flat_limit, target.has(Feature::flat_offsets) ? flat_limit - 1 : 0};
    case Format::mubuf:
    case Format::mtbuf: return {0, generation < 12 ? (1 << 12) - 1 : (1 << 23) - 1};
    default: return {0, 0};
  }
}

}  // namespace comber::isa

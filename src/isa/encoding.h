#pragma once

// The parts of the ISA table that only the codec, the printer and the parser read. Not for other folders.

#include <array>
#include <cstdint>
#include <initializer_list>
#include <string_view>

#include "isa/opcodes.h"
#include "isa/table.h"

namespace comber::isa {

/// An instruction's bits, the first dword lowest.
using Word = __uint128_t;

/// Where a slot goes in an encoding. `constant` is always the literal. `tied` repeats the first result and `echo` the
/// first source; neither is encoded.
enum class Field : uint8_t {
  dst,
  carry,
  src0,
  src1,
  src2,
  scale0,
  scale1,
  simm16,
  address,
  base,
  soffset,
  data0,
  data1,
  constant,
  tied,
  echo,
};
inline constexpr unsigned encoded_field_count = static_cast<unsigned>(Field::constant);

/// How assembly writes an opcode's immediate field.
enum class Notation : uint8_t {
  decimal,
  signed_decimal,
  hexadecimal,
  branch,
  counts,
  dependencies,
  delay,
  message,
  hardware_register,
  index_mode,
  version,
};

enum class Quirk : uint8_t {
  none = 0,
  two_offsets = 1 << 0,
  swizzle = 1 << 1,
  prefetch = 1 << 2,    ///< The offset is spelt as an operand, before soffset.
  no_address = 1 << 3,  ///< The vaddr slot is always absent.
  formats = 1 << 4,     ///< cbsz and blgp give the formats, and so the widths, of two matrices.
  mixes_f16 = 1 << 5,   ///< A source with op_sel_hi is read as 16 bits.
  mixes_bf16 = 1 << 6,
  unaligned = 1 << 7,  ///< Its result may start at an odd register on any chip.
};
COMBER_FLAGS(Quirk)

/// What holds for an opcode on every chip.
struct Signature {
  uint16_t name;  ///< For `text_at`.
  std::array<Field, Instruction::max_slots> fields;
  std::array<uint8_t, Instruction::max_slots> order;  ///< The slots that assembly spells, in its order.
  uint8_t spelt_count;
  uint8_t signed_slots;  ///< One bit per slot that sign-extends a literal to 64 bits.
  Notation notation;
  Quirk quirks;

  [[nodiscard]] bool has(Quirk quirk) const { return has_any(quirks, quirk); }
};

/// All modifiers of a vector instruction as one row of bits: a byte of OperandMod per slot, and then these numbers,
/// each named by its lowest bit.
enum class Knob : uint8_t {
  clamp = 64,
  omod = 65,
  cbsz = 67,
  blgp = 70,
  abid = 73,
  selector = 77,
  scale_a = 81,
  scale_b = 84,
  reuse_a = 87,
  reuse_b = 88,
  fetch_inactive = 89,
  bound_ctrl = 90,
  table = 91,
};
constexpr uint8_t place(Knob knob, unsigned digit = 0) { return static_cast<uint8_t>(knob) + digit; }
constexpr uint8_t place(unsigned slot, OperandMod mod) { return (slot * 8) + __builtin_ctz(to_bits(mod)); }

/// The row of bits. In a DPP form the immediate and two of the flags belong to DPP, and are left out.
Word pack_modifiers(const Instruction& instruction);
/// Adds the modifiers in a row of bits.
void unpack_modifiers(Word bits, Instruction& instruction);

/// The modifiers that follow a vector instruction's operands, in the order that assembly demands.
enum class Suffix : uint8_t {
  bitop3,
  op_sel,
  op_sel_hi,
  index_key,
  matrix_a_fmt,
  matrix_b_fmt,
  matrix_a_scale,
  matrix_b_scale,
  matrix_a_scale_fmt,
  matrix_b_scale_fmt,
  matrix_a_reuse,
  matrix_b_reuse,
  cbsz,
  abid,
  blgp,
  neg,
  neg_lo,
  neg_hi,
  byte_sel,
  scale_sel,
  clamp,
  omod,
  bound_ctrl,
  fi,
};
inline constexpr unsigned suffix_count = static_cast<unsigned>(Suffix::fi) + 1;

/// The slot that each item of a list such as `op_sel:[0,1,0]` belongs to.
struct SlotList {
  static constexpr uint8_t no_slot = Instruction::max_slots;

  uint8_t size = 0;
  std::array<uint8_t, 4> slots{};

  constexpr SlotList() = default;
  constexpr SlotList(std::initializer_list<uint8_t> items) {
    for (const uint8_t slot : items) slots[size++] = slot;
  }
};

struct ModifierBit {
  uint8_t place;    ///< In the row of modifier bits.
  uint8_t encoded;  ///< In the instruction.
};

/// The modifiers that an opcode takes in one form.
struct ModifierSet {
  Word places = 0;
  Word encoded = 0;
  uint32_t suffixes = 0;
  SlotList selected;  ///< For op_sel and op_sel_hi.
  SlotList negated;   ///< For neg, neg_lo and neg_hi.
  uint8_t size = 0;
  std::array<ModifierBit, 20> bits{};

  [[nodiscard]] bool has(Suffix suffix) const { return (suffixes >> static_cast<unsigned>(suffix) & 1) != 0; }
  [[nodiscard]] bool has(uint8_t place) const { return (places >> place & 1) != 0; }
};

constexpr ModifierSet modifier_set(std::initializer_list<ModifierBit> bits, std::initializer_list<Suffix> suffixes,
                                   SlotList selected, SlotList negated) {
  ModifierSet set{.selected = selected, .negated = negated};
  for (const ModifierBit bit : bits) {
    set.bits[set.size++] = bit;
    set.places |= Word{1} << bit.place;
    set.encoded |= Word{1} << bit.encoded;
  }
  for (const Suffix suffix : suffixes) set.suffixes |= 1U << static_cast<unsigned>(suffix);
  return set;
}

enum class Trait : uint16_t {
  none = 0,
  e32_suffix = 1 << 0,
  e64_suffix = 1 << 1,
  dst_sel = 1 << 2,            ///< SDWA can select part of the result.
  only_halves = 1 << 3,        ///< Assembly always needs `.l` or `.h`.
  high_needs_halves = 1 << 4,  ///< Only `.h` can spell op_sel.
  pair_x = 1 << 5,             ///< Places in a VOPD pair, and in its three-dword form.
  pair_y = 1 << 6,
  long_pair_x = 1 << 7,
  long_pair_y = 1 << 8,
};
COMBER_FLAGS(Trait)

/// What an opcode accepts on a chip. Many opcodes share one.
struct Shape {
  Trait traits;
  uint16_t wide_modifiers;
  uint16_t sdwa_modifiers;
  uint16_t dpp_modifiers;
  uint8_t forms;     ///< One bit per Form, without the dual ones.
  uint8_t halves;    ///< One bit per slot that names a half register.
  uint8_t constant;  ///< In `constant_bits`: what the VOP3 encoding always sets.
  uint8_t passes;
  std::array<Accepts, Instruction::max_slots> accepts;                ///< In the most general form.
  std::array<std::array<uint8_t, Instruction::max_slots>, 2> dwords;  ///< In wave32 and wave64.

  [[nodiscard]] bool has(Trait trait) const { return has_any(traits, trait); }
  [[nodiscard]] bool has(Form form) const { return (forms >> static_cast<unsigned>(form) & 1) != 0; }
  [[nodiscard]] bool is_half(unsigned slot) const { return (halves >> slot & 1) != 0; }
};

/// A cell of the table: an opcode on a chip.
struct Encoding {
  /// Numbers have these bits above the opcode field.
  static constexpr uint16_t to_lds = 0x100, scaled = 0x100, scaled16 = 0x200;

  Format format;
  uint8_t dual_number;
  uint16_t number;
  uint16_t wide_number;  ///< In VOP3 or VOP3P.
  uint16_t shape;
  uint16_t mnemonic;  ///< For `text_at`.
  uint16_t dual_mnemonic;
};

/// A mnemonic of any chip; sorted by text.
struct Spelling {
  uint16_t text;
  Opcode opcode;
};

// NOLINTBEGIN(modernize-avoid-c-arrays): their lengths are generated.
extern const Signature signatures[];
extern const Encoding encodings[];
extern const Shape shapes[];
extern const Word constant_bits[];
extern const ModifierSet modifier_sets[];
extern const uint16_t number_starts[];  ///< Of each Format in a chip's `numbered_opcodes`, then of VOPD, then the end.
extern const uint16_t numbered_opcodes[];
extern const Spelling spellings[];
extern const char mnemonic_text[];  ///< Each word follows its length.
// NOLINTEND(modernize-avoid-c-arrays)
extern const unsigned numbers_per_chip;
extern const unsigned spelling_count;

inline std::string_view text_at(uint16_t offset) {
  return {&mnemonic_text[offset + 1], static_cast<size_t>(mnemonic_text[offset])};
}

/// The opcode with this number in a format, or in VOPD; `invalid` if the chip has none.
inline Opcode numbered_opcode(const Target& target, unsigned space, unsigned number) {
  const unsigned at = number_starts[space] + number;
  if (at >= number_starts[space + 1]) return Opcode::invalid;
  return Opcode{numbered_opcodes[(static_cast<unsigned>(target.processor->instruction_set) * numbers_per_chip) + at]};
}

/// The opcode that any chip spells so; `invalid` if none does.
Opcode find_spelling(std::string_view mnemonic);

constexpr bool is_short_vector(Format format) { return format >= Format::vop1 && format <= Format::vopc; }
constexpr bool is_vector(Format format) { return format >= Format::vop1 && format <= Format::vop3p; }
constexpr bool is_flat(Format format) { return format >= Format::flat && format <= Format::scratch; }
constexpr bool is_buffer(Format format) { return format == Format::mubuf || format == Format::mtbuf; }
constexpr bool is_memory(Format format) { return format == Format::smem || format >= Format::ds; }
constexpr bool is_dual(Form form) { return form >= Form::dual_x; }
constexpr bool is_dpp16(Form form) { return form == Form::dpp || form == Form::e64_dpp; }
constexpr bool is_dpp8(Form form) { return form == Form::dpp8 || form == Form::e64_dpp8; }
constexpr bool is_dpp(Form form) { return form >= Form::dpp && form <= Form::e64_dpp8; }

/// Everything that the table says about an opcode in one form on one chip.
struct Entry {
  Entry(const Target& chip, Opcode which, Form asked)
      : target(chip),
        opcode(which),
        row(isa::row(opcode)),
        signature(signatures[static_cast<unsigned>(opcode)]),
        encoding(encodings[(static_cast<unsigned>(chip.processor->instruction_set) * opcode_count) +
                           static_cast<unsigned>(opcode)]),
        shape(shapes[encoding.shape]),
        format(encoding.format),
        form(asked) {
    const bool widened = form == Form::e64 || form == Form::e64_dpp || form == Form::e64_dpp8;
    const bool only_wide = format == Format::vop3 || format == Format::vop3p;
    is_wide = only_wide || widened;
    if (only_wide && widened) form = form == Form::e64 ? Form::native : form == Form::e64_dpp ? Form::dpp : Form::dpp8;
  }

  [[nodiscard]] bool exists() const {
    if (form == Form::dual_x) return target.wave_size == 32 && shape.has(Trait::pair_x | Trait::long_pair_x);
    if (form == Form::dual_y) return target.wave_size == 32 && shape.has(Trait::pair_y | Trait::long_pair_y);
    return shape.has(form);
  }
  [[nodiscard]] unsigned slot_count() const { return row.def_count + row.use_count; }
  [[nodiscard]] Field field(unsigned slot) const { return signature.fields[slot]; }
  [[nodiscard]] unsigned generation() const { return target.processor->generation; }
  [[nodiscard]] const ModifierSet& modifiers() const {
    if (is_dual(form)) return modifier_sets[0];
    if (is_wide) return modifier_sets[shape.wide_modifiers];
    return modifier_sets[form == Form::sdwa ? shape.sdwa_modifiers : form == Form::dpp ? shape.dpp_modifiers : 0];
  }
  [[nodiscard]] Accepts accepts(unsigned slot) const {
    return form == Form::e64 || (form == Form::native && !is_short_vector(format)) ? shape.accepts[slot]
                                                                                   : narrowed_accepts(slot);
  }
  /// The slot's width, where nothing else in the instruction changes it.
  [[nodiscard]] unsigned usual_dwords(unsigned slot) const { return shape.dwords[target.wave_size / 64][slot]; }
  [[nodiscard]] unsigned dwords(unsigned slot, const Modifiers& modifiers) const;
  /// The width of an instruction's operand, which for vaddr depends on saddr.
  [[nodiscard]] unsigned dwords(unsigned slot, const Instruction& instruction) const {
    if (!is_memory(format) && !signature.has(Quirk::formats)) return usual_dwords(slot);
    const bool is_offset =
        is_flat(format) && field(slot) == Field::address && instruction.operands[slot + 1].kind != Operand::Kind::none;
    return is_offset ? 1 : dwords(slot, instruction.modifiers);
  }

  const Target& target;
  Opcode opcode;
  const Row& row;
  const Signature& signature;
  const Encoding& encoding;
  const Shape& shape;
  Format format;
  Form form;     ///< For an opcode that is only VOP3, never one of the `e64` forms.
  bool is_wide;  ///< Encoded as VOP3 or VOP3P.

 private:
  [[nodiscard]] Accepts narrowed_accepts(unsigned slot) const;
};

/// Some dot products always have op_sel_hi set on every source, and assembly cannot say so.
inline void add_implied_op_sel_hi(const Entry& entry, Instruction& instruction) {
  if (entry.format != Format::vop3p || entry.row.unit == Unit::matrix || entry.row.use_count != 3 ||
      entry.modifiers().has(Suffix::op_sel_hi))
    return;
  for (unsigned slot = 1; slot < entry.slot_count(); ++slot) instruction.operands[slot].mods |= OperandMod::op_sel_hi;
}

/// Fills the slots that repeat another operand. A tied half register is the same half.
inline void copy_tied_operands(const Entry& entry, Instruction& instruction) {
  if (!entry.row.has(Effect::tied_result)) return;
  for (unsigned slot = 1; slot < entry.slot_count(); ++slot) {
    if (entry.field(slot) < Field::tied) continue;
    const Operand& original = instruction.operands[entry.field(slot) == Field::tied ? 0 : slot + 1];
    Operand& copy = instruction.operands[slot];
    copy.kind = original.kind;
    copy.count = original.count;
    copy.reg = original.reg;
    if (entry.shape.is_half(slot)) copy.mods |= original.mods & OperandMod::op_sel;
  }
}

}  // namespace comber::isa

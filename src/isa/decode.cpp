#include <algorithm>

#include "isa/codec.h"
#include "isa/constants.h"
#include "isa/features.h"
#include "isa/graphics_codec.h"
#include "isa/image_codec.h"
#include "isa/layout.h"
#include "support/bits.h"

namespace comber::isa {
namespace {

using Kind = Operand::Kind;

constexpr unsigned dual_numbers = static_cast<unsigned>(Format::other) + 1;  // In `number_starts`.
constexpr unsigned high_half = 0x80;

Format scalar_format(uint32_t first) {
  switch (first >> 23) {
    case 0x17d: return Format::sop1;
    case 0x17e: return Format::sopc;
    case 0x17f: return Format::sopp;
    default: return first >> 28 == 0xb ? Format::sopk : Format::sop2;
  }
}

Format flat_format(unsigned segment) {
  constexpr std::array<Format, 4> segments{Format::flat, Format::scratch, Format::global, Format::none};
  return segments[segment & 3];
}

/// The format that an instruction's first dword announces; `none` for VOPD, and for formats that are not decoded.
Format format_in(unsigned generation, uint32_t first) {
  if (first >> 31 == 0) return first >> 25 == 0x3f ? Format::vop1 : first >> 25 == 0x3e ? Format::vopc : Format::vop2;
  if (first >> 30 == 2) return scalar_format(first);
  const auto when = [](bool condition, Format format) { return condition ? format : Format::none; };
  switch (first >> 26) {
    case 0x30: return when(generation == 9, Format::smem);
    case 0x31: return when(generation == 12, (first >> 21 & 1) != 0 ? Format::mtbuf : Format::mubuf);
    case 0x33: return when(generation > 9 && first >> 24 == 0xcc, Format::vop3p);
    case 0x34:
      if (generation == 9) return first >> 23 == 0x1a7 ? Format::vop3p : Format::vop3;
      return when(generation == 12, Format::other);
    case 0x35: return when(generation > 9, Format::vop3);
    case 0x36: return Format::ds;
    case 0x37: return when(generation < 12, flat_format(first >> (generation == 11 ? 16 : 14)));
    case 0x38: return when(generation < 12, Format::mubuf);
    case 0x3a: return when(generation < 12, Format::mtbuf);
    case 0x3b: return when(generation == 12, flat_format(first >> 24));
    case 0x3d: return when(generation > 9, Format::smem);
    default: return Format::none;
  }
}

/// The modifier bits of VOP3 or VOP3P that mean nothing for the opcode. Ignoring one could change what it computes.
Word unexplained_bits(const Entry& entry, const Layout& layout) {
  constexpr uint64_t modifier_bits = 0xf80000000000ff00, carry_bits = 0x7f00, op_sel_hi_bits = 0x1800000000004000;
  uint64_t bits = modifier_bits;
  if (entry.format == Format::vop3p) bits &= ~op_sel_hi_bits;  // Assemblers differ on those of absent sources.
  if (entry.row.def_count == 2 && entry.field(1) == Field::carry) bits &= ~carry_bits;
  if (entry.row.unit == Unit::matrix && layout.agpr_data != 0) bits &= ~(uint64_t{1} << layout.agpr_data % 64);
  if (entry.row.has(Effect::tied_result))
    bits &= ~(uint64_t{1} << 13);  // An accumulator's op_sel repeats the result's.
  return Word{bits} << (layout.dwords == 4 ? 64 : 0) & ~entry.modifiers().encoded &
         ~constant_bits[entry.shape.constant];
}

class Decoder {
 public:
  Decoder(const Target& target, std::span<const uint32_t> dwords) : target_(target), input_(dwords) {
    for (unsigned index = 0; index < 4 && index < dwords.size(); ++index) code_.put_dword(index, dwords[index]);
  }

  void read(Decoded& decoded) {
    const Format format = format_in(target_.processor->generation, input_[0]);
    if (format != Format::none) {
      read_single(format, decoded.instructions[0]);
    } else {
      read_pair(decoded);
    }
    const unsigned length = dwords_ + literal_dwords_;
    if (!valid_ || length > input_.size()) {
      decoded = {};
      return;
    }
    decoded.dwords = length;
    decoded.count = format == Format::none ? 2 : 1;
  }

 private:
  void require(bool condition) { valid_ = valid_ && condition; }

  /// The instruction that a pair of dwords with matrix scales belongs to, or else that pair's own opcode.
  [[nodiscard]] Opcode with_scales(Opcode first) const {
    const bool is_long = first == Opcode::v_wmma_ld_scale16_paired_b64;
    if (first != Opcode::v_mfma_ld_scale_b32 && first != Opcode::v_wmma_ld_scale_paired_b32 && !is_long) return first;
    if (format_in(target_.processor->generation, code_.dword(2)) != Format::vop3p) return first;
    const unsigned number = code_.get(layout_of(target_, Extra::scaled).number);
    const Opcode whole = numbered_opcode(target_, static_cast<unsigned>(Format::vop3p),
                                         number | (is_long ? Encoding::scaled16 : Encoding::scaled));
    return whole == Opcode::invalid ? first : whole;
  }

  [[nodiscard]] Form vector_form(Opcode opcode, Format format, const Layout& layout) const {
    const bool widened = format == Format::vop3 && format_of(target_, opcode) != Format::vop3;
    switch (code_.get(layout[Field::src0])) {
      case code::sdwa: return Form::sdwa;
      case code::dpp: return widened ? Form::e64_dpp : Form::dpp;
      case code::dpp8:
      case code::dpp8_fetch_inactive: return widened ? Form::e64_dpp8 : Form::dpp8;
      default: return widened ? Form::e64 : Form::native;
    }
  }

  bool begin(const Entry& entry, Opcode opcode, Instruction& instruction) {
    require(entry.exists() && !is_graphics(entry.format));
    instruction.opcode = opcode;
    instruction.form = entry.form;
    instruction.def_count = entry.row.def_count;
    instruction.use_count = entry.row.use_count;
    return valid_;
  }

  void read_single(Format format, Instruction& instruction) {
    const Layout& usual = layout_of(target_, format);
    Opcode opcode =
        numbered_opcode(target_, static_cast<unsigned>(format), code_.get(usual.number) | code_.get(usual.high_number));
    const Form form = is_vector(format) ? vector_form(opcode, format, usual) : Form::native;
    if (format == Format::vop3p) opcode = with_scales(opcode);
    const Entry entry(target_, opcode, form);
    require(form != Form::sdwa || format != Format::vop3);
    if (!begin(entry, opcode, instruction)) return;
    const Layout& layout = layout_of(entry);
    dwords_ = layout.dwords;
    if (is_vector(format)) read_vector_parts(entry, layout, instruction);
    if (is_memory(format)) read_memory_parts(entry, layout, instruction);
    read_operands(entry, layout, instruction, entry.slot_count());
  }

  void read_pair(Decoded& decoded) {
    const bool is_long = input_[0] >> 24 == 0xcf;
    require(target_.has(Feature::dual_issue) && (is_long || input_[0] >> 26 == 0x32));
    for (unsigned half = 0; half < 2 && valid_; ++half) {
      const unsigned variant = (is_long ? 2 : 0) + half;
      const Layout& layout = layout_of(target_, static_cast<unsigned>(Extra::pair_x) + variant);
      const Opcode opcode = numbered_opcode(target_, dual_numbers, code_.get(layout.number));
      const Entry entry(target_, opcode, half == 0 ? Form::dual_x : Form::dual_y);
      Instruction& instruction = decoded.instructions[half];
      require(entry.shape.has(static_cast<Trait>(to_bits(Trait::pair_x) << variant)));
      if (!begin(entry, opcode, instruction)) return;
      dwords_ = layout.dwords;
      unsigned slots = entry.slot_count();
      if (opcode == Opcode::v_bitop3_b32) {
        instruction.operands[--slots] = {.kind = Kind::constant, .count = 1};
        instruction.modifiers.immediate = static_cast<int32_t>(code_.get(layout[Field::src2]));
      }
      read_operands(entry, layout, instruction, slots);
      for (unsigned slot = 1; slot < slots && is_long; ++slot) {
        const bool negates = modifier_sets[entry.shape.wide_modifiers].has(place(slot, OperandMod::neg));
        if (negates && code_.test(layout.negations + slot - 1)) instruction.operands[slot].mods |= OperandMod::neg;
      }
    }
    require(!is_long || literal_dwords_ == 0);
  }

  void read_vector_parts(const Entry& entry, const Layout& layout, Instruction& instruction) {
    const ModifierSet& set = entry.modifiers();
    if (entry.is_wide) require((code_.word() & unexplained_bits(entry, layout)) == 0);
    if ((code_.word() & set.encoded) != 0) {
      Word bits = 0;
      for (unsigned index = 0; index < set.size; ++index)
        bits |= Word{code_.test(set.bits[index].encoded)} << set.bits[index].place;
      unpack_modifiers(bits, instruction);
    }
    add_implied_op_sel_hi(entry, instruction);
    if (entry.form == Form::sdwa) read_sdwa(entry, instruction);
    if (is_dpp(entry.form)) read_dpp(entry, layout, instruction.modifiers);
  }

  Select read_select(Bits bits) {
    const unsigned field = code_.get(bits);
    require(field <= sdwa::whole_dword);
    return field >= sdwa::whole_dword ? Select::dword : static_cast<Select>(field + 1);
  }

  void read_sdwa(const Entry& entry, Instruction& instruction) {
    ++dwords_;
    if (entry.shape.has(Trait::dst_sel)) {
      const unsigned unused = code_.get(sdwa::unused);
      require(unused < 3);
      instruction.operands[0].select = read_select(sdwa::dst_select);
      instruction.modifiers.flags |= unused == 0 ? Flag::none : unused == 1 ? Flag::unused_sext : Flag::unused_preserve;
    }
    for (unsigned index = 0; index < (entry.format == Format::vop1 ? 1 : 2); ++index) {
      instruction.operands[entry.row.def_count + index].select = read_select(sdwa::source_selects[index]);
    }
  }

  void read_dpp(const Entry& entry, const Layout& layout, Modifiers& modifiers) {
    const Code extra(code_.dword(dwords_++));
    if (is_dpp8(entry.form)) {
      modifiers.immediate = static_cast<int32_t>(extra.get(dpp::lanes));
      if (code_.get(layout[Field::src0]) == code::dpp8_fetch_inactive) modifiers.flags |= Flag::fetch_inactive;
      return;
    }
    modifiers.immediate = static_cast<int32_t>(extra.get(dpp::control));
    require(dpp::is_valid_control(entry, modifiers.immediate));
    modifiers.row_mask = extra.get(dpp::row_mask);
    modifiers.bank_mask = extra.get(dpp::bank_mask);
    if (extra.test(dpp::bound_ctrl)) modifiers.flags |= Flag::bound_ctrl;
    if (extra.test(dpp::fetch_inactive) && target_.has(Feature::dpp8)) modifiers.flags |= Flag::fetch_inactive;
  }

  [[nodiscard]] unsigned gather(std::span<const uint8_t> positions) const {
    unsigned bits = 0;
    for (unsigned index = 0; index < positions.size(); ++index) {
      bits |= (positions[index] != 0 && code_.test(positions[index]) ? 1U : 0U) << index;
    }
    return bits;
  }

  void read_memory_parts(const Entry& entry, const Layout& layout, Instruction& instruction) {
    Modifiers& modifiers = instruction.modifiers;
    modifiers.cache = gather(layout.cache);
    modifiers.flags = static_cast<Flag>(gather(layout.flags));
    if (entry.format == Format::mtbuf) modifiers.selector = code_.get(layout.data_format);
    if (entry.format == Format::smem && entry.generation() == 9 && !code_.test(smem_has_immediate)) return;
    const uint32_t offset = code_.get(layout.offset);
    modifiers.immediate =
        static_cast<int32_t>(layout.signed_offset ? sign_extend(offset, layout.offset.width) : offset);
  }

  /// The field of a memory operand; `code::none` if the operand is absent.
  unsigned memory_field(const Entry& entry, const Layout& layout, Instruction& instruction, unsigned slot) {
    const Field field = entry.field(slot);
    const unsigned value = code_.get(layout[field]);
    const auto unless = [value](bool absent) { return absent ? code::none : value; };
    if (entry.shape.accepts[slot] == Accepts::absent) {
      require(field != Field::dst || (instruction.modifiers.cache & cache::atomic_return) == 0);
      return code::none;
    }
    if (!has_any(entry.shape.accepts[slot], Accepts::absent)) return value;
    if (field == Field::dst) return unless((instruction.modifiers.cache & cache::atomic_return) == 0);
    if (is_buffer(entry.format))
      return unless(field == Field::address && entry.dwords(slot, instruction.modifiers) == 0);
    if (field == Field::address) {
      return unless(layout.has_address != 0 ? !code_.test(layout.has_address)
                                            : code_.get(layout[Field::base]) != layout.no_scalar);
    }
    if (entry.format != Format::smem || entry.generation() > 9) {
      return unless(value == layout.no_scalar ||
                    (entry.format == Format::scratch && entry.generation() == 10 && value == gfx10_no_scratch_address));
    }
    if (!code_.test(smem_has_immediate))
      return code_.test(smem_has_soffset) ? value : code_.get(layout.offset) % code::zero;
    if (code_.test(smem_has_soffset) && instruction.modifiers.immediate == 0)
      instruction.operands[slot].mods = OperandMod::forced_literal;
    return unless(!code_.test(smem_has_soffset));
  }

  /// The field of an ALU operand, with 256 added for a vector register where the form says so elsewhere.
  [[nodiscard]] unsigned alu_field(const Entry& entry, const Layout& layout, unsigned slot) const {
    const Field field = entry.field(slot);
    const Bits bits = layout[field];
    if (entry.shape.accepts[slot] == Accepts::absent) return code::none;
    if (entry.form != Form::native) [[unlikely]] {
      if (entry.form == Form::sdwa && (field == Field::src0 || field == Field::src1)) {
        const bool is_scalar = code_.test(sdwa::scalar_sources[field == Field::src1 ? 1 : 0]);
        return code_.get(field == Field::src0 ? sdwa::src0 : bits) + (is_scalar ? 0 : code::first_vgpr);
      }
      if (entry.form == Form::sdwa && entry.format == Format::vopc && code_.test(sdwa::has_compare_dst))
        return code_.get(sdwa::compare_dst);
      if (is_dpp(entry.form) && field == Field::src0) return code::first_vgpr + (code_.dword(layout.dwords) % 256);
      if (bits.dropped != 0) return code::first_vgpr + code_.get(bits) + (code_.test(56) ? 0 : 1);  // The other parity.
    }
    if (bits.width == 0) return reg::vcc;
    const bool is_vector_field = bits.width == 8 && has_any(entry.shape.accepts[slot], Accepts::vgpr | Accepts::agpr);
    return code_.get(bits) + (is_vector_field ? code::first_vgpr : 0);
  }

  void read_literal(const Entry& entry, unsigned slot, bool is_long, Operand& operand) {
    const ValueType type = constant_type(entry, slot, operand.mods);
    const unsigned length = is_long ? 2 : 1;
    require(dwords_ + length <= input_.size() && (literal_dwords_ == 0 || literal_dwords_ == length));
    require(has_any(entry.accepts(slot), Accepts::literal));
    require(!is_long || (target_.has(Feature::literal64) && is_64_bit(type) && !entry.is_wide));
    if (!valid_) return;
    literal_dwords_ = length;
    const bool is_signed = (entry.signature.signed_slots >> slot & 1) != 0;
    const uint32_t low = input_[dwords_];
    operand.kind = Kind::constant;
    operand.count = is_64_bit(type) ? 2 : 1;
    operand.value = is_long ? uint64_t{input_[dwords_ + 1]} << 32 | low : literal_value(type, is_signed, low);
    if (entry.field(slot) == Field::constant) return;
    const bool is_inline =
        has_any(entry.accepts(slot), Accepts::inline_constant) && inline_code(entry, type, operand.value) != code::none;
    const bool prefers_long = type == ValueType::b64
                                  ? operand.value >> 31 != 0
                                  : type == ValueType::f64 && static_cast<uint32_t>(operand.value) != 0;
    if (is_long && (is_inline || !prefers_long)) operand.mods |= OperandMod::long_literal;
    if (!is_long && (is_inline || (prefers_long && target_.has(Feature::literal64) && !entry.is_wide)))
      operand.mods |= OperandMod::forced_literal;
  }

  void read_vector_register(const Entry& entry, const Layout& layout, unsigned slot, unsigned number,
                            Operand& operand) {
    const Accepts banks = entry.shape.accepts[slot] & (Accepts::vgpr | Accepts::agpr);
    bool is_agpr = banks == Accepts::agpr;
    if (banks == (Accepts::vgpr | Accepts::agpr)) {
      const Field field = entry.field(slot);
      is_agpr = code_.test(field == Field::src0   ? layout.agpr_sources
                           : field == Field::src1 ? layout.agpr_sources + 1
                                                  : layout.agpr_data);
    }
    require(banks != Accepts::none);
    if (entry.shape.is_half(slot) && !entry.is_wide && number >= high_half) {
      number -= high_half;
      operand.mods |= OperandMod::op_sel;
    }
    operand.kind = Kind::reg;
    operand.reg = (is_agpr ? reg::a0 : reg::v0) + number;
  }

  void read_operand(const Entry& entry, const Layout& layout, Instruction& instruction, unsigned slot) {
    Operand& operand = instruction.operands[slot];
    const Field field = entry.field(slot);
    if (field == Field::constant) return read_literal(entry, slot, is_64_bit(entry.row.slots[slot].type), operand);
    if (entry.row.slots[slot].type == ValueType::field) {
      operand = {.kind = Kind::constant, .count = 1, .value = code_.get(layout[field])};
      return;
    }
    unsigned value = 0;
    if (is_memory(entry.format)) {
      value = memory_field(entry, layout, instruction, slot);
      if (value != code::none && has_any(entry.shape.accepts[slot], Accepts::vgpr)) value += code::first_vgpr;
    } else {
      value = alu_field(entry, layout, slot);
    }
    if (value == code::none) return;
    if (value >= code::first_vgpr) {
      read_vector_register(entry, layout, slot, value - code::first_vgpr, operand);
    } else if (const std::optional<Reg> scalar = scalar_register(target_, value)) {
      require(has_any(entry.row.slots[slot].accepts, Accepts::sgpr) ||
              has_any(entry.shape.accepts[slot], Accepts::inline_constant));
      require(slot >= entry.row.def_count || value < code::zero);
      operand.kind = Kind::reg;
      operand.reg = *scalar;
    } else if (value >= code::long_literal) {
      return read_literal(entry, slot, value == code::long_literal, operand);
    } else {
      const ValueType type = constant_type(entry, slot, operand.mods);
      const std::optional<uint64_t> bits = inline_value(type, value);
      require(bits && has_any(entry.row.slots[slot].accepts, Accepts::inline_constant));
      operand.kind = Kind::constant;
      operand.count = is_64_bit(type) ? 2 : 1;
      operand.value = bits.value_or(0) * (value >= code::first_float && repeats_floats(entry) ? 0x10001 : 1);
      return;
    }
    operand.count = entry.dwords(slot, instruction);
    if (operand.count > 1) require(register_problem(entry, operand.reg, operand.count) == nullptr);
  }

  /// From the last slot to the first, since the width of vaddr depends on saddr.
  void read_operands(const Entry& entry, const Layout& layout, Instruction& instruction, unsigned slots) {
    for (unsigned slot = slots; slot-- > 0;) {
      if (entry.field(slot) < Field::tied) read_operand(entry, layout, instruction, slot);
    }
    copy_tied_operands(entry, instruction);
  }

  const Target& target_;
  std::span<const uint32_t> input_;
  Code code_;
  unsigned dwords_ = 0;
  unsigned literal_dwords_ = 0;
  bool valid_ = true;
};

}  // namespace

Decoded decode(const Target& target, std::span<const uint32_t> code) {
  if (!code.empty() && starts_image(target, code[0])) return decode_image(target, code);
  Decoded decoded;
  if (!code.empty()) Decoder(target, code).read(decoded);
  if (!code.empty() && decoded.dwords == 0) {
    decoded.dwords = decode_graphics(target, code, decoded.instructions[0]);
    decoded.count = decoded.dwords != 0 ? 1 : 0;
  }
  return decoded;
}

}  // namespace comber::isa

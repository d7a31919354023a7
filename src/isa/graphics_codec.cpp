#include "isa/graphics_codec.h"

#include <bit>

namespace comber::isa {
namespace {

using Kind = Operand::Kind;

constexpr uint32_t ldsdir_prefix = 0xce000000;
constexpr uint32_t vinterp_prefix = 0xcd000000;
constexpr uint32_t export_prefix(unsigned generation) { return generation == 9 ? 0xc4000000 : 0xf8000000; }
constexpr uint32_t vintrp_prefix(unsigned generation) { return generation == 9 ? 0xd4000000 : 0xc8000000; }
constexpr uint32_t vop3_prefix(unsigned generation) { return generation == 9 ? 0xd0000000 : 0xd4000000; }

/// Moves each field between an instruction and its bits, in either direction, so that a format is described once.
class Fields {
 public:
  Fields(Instruction& instruction, std::optional<uint64_t> read)
      : instruction_(instruction), reads_(read.has_value()), bits_(read.value_or(0)) {}

  /// A number that takes `width` bits of `place` from bit `first` on.
  template <typename T>
  void part(unsigned shift, unsigned width, T& place, unsigned first = 0) {
    const uint64_t mask = (uint64_t{1} << width) - 1;
    if (reads_) {
      place = static_cast<T>(static_cast<uint64_t>(place) | (bits_ >> shift & mask) << first);
    } else {
      bits_ |= (static_cast<uint64_t>(place) >> first & mask) << shift;
      place = static_cast<T>(static_cast<uint64_t>(place) & ~(mask << first));
    }
  }
  void immediate(unsigned shift, unsigned width, unsigned first = 0) {
    part(shift, width, instruction_.modifiers.immediate, first);
  }
  void flag(unsigned shift, ExportFlag flag) { immediate(shift, 1, std::countr_zero(to_bits(flag))); }
  void clamp() { part(15, 1, instruction_.modifiers.flags, std::countr_zero(to_bits(Flag::clamp))); }
  void mod(unsigned shift, unsigned slot, OperandMod mod) {
    part(shift, 1, instruction_.operands[slot].mods, std::countr_zero(to_bits(mod)));
  }
  void constant(unsigned shift, unsigned width, unsigned slot) {
    Operand& operand = instruction_.operands[slot];
    if (reads_) operand = {.kind = Kind::constant, .count = 1};
    if (operand.kind != Kind::constant || operand.value >> width != 0) refuse("does not fit its field", slot);
    part(shift, width, operand.value);
  }
  /// A field of nine bits marks a VGPR with its top one.
  void vgpr(unsigned shift, unsigned width, unsigned slot) {
    Operand& operand = instruction_.operands[slot];
    if (reads_) {
      operand.kind = Kind::reg;
      operand.count = 1;
      operand.reg = reg::v0 + (bits_ >> shift & 255);
      return;
    }
    if (operand.kind != Kind::reg || operand.count != 1 || operand.reg < reg::v0 || operand.reg >= reg::v0 + 256)
      refuse("must be one VGPR", slot);
    bits_ |= uint64_t{(operand.reg & 255U) | (width == 9 ? 256U : 0U)} << shift;
  }
  /// Whether an export's source is there.
  bool enabled(unsigned shift, unsigned slot) {
    if (!reads_ && instruction_.operands[slot].kind != Kind::none) bits_ |= uint64_t{1} << shift;
    return (bits_ >> shift & 1) != 0;
  }
  void refuse(const char* reason, unsigned slot = Problem::whole) {
    if (!problem) problem = {reason, static_cast<uint8_t>(slot)};
  }
  [[nodiscard]] uint64_t bits() const { return bits_; }

  Problem problem;

 private:
  Instruction& instruction_;
  bool reads_;
  uint64_t bits_;
};

void map_export(const Entry& entry, Instruction& instruction, Fields& fields) {
  const ExportFlag given = export_flags(instruction.modifiers);
  fields.constant(4, 6, 0);
  fields.flag(11, ExportFlag::done);
  if (entry.generation() < 11) {
    fields.flag(10, ExportFlag::compressed);
    fields.flag(12, ExportFlag::valid_mask);
  } else {
    fields.flag(13, ExportFlag::row);
  }
  const bool compressed = has_any(given | export_flags(instruction.modifiers), ExportFlag::compressed);
  for (unsigned channel = 0; channel < 4; ++channel) {
    if (fields.enabled(channel, 1 + channel))
      fields.vgpr(32 + 8 * (compressed ? channel / 2 : channel), 8, 1 + channel);
  }
  for (unsigned slot = 1; compressed && slot < 5; slot += 2) {
    const Operand& low = instruction.operands[slot];
    const Operand& high = instruction.operands[slot + 1];
    if (low.kind == high.kind && low.reg != high.reg) fields.refuse("must repeat the source before it", slot + 1);
  }
}

void map_wide_interpolation(const Entry& entry, Instruction& instruction, Fields& fields) {
  const bool is_half = !entry.shape.has(Trait::e32_suffix);
  fields.vgpr(0, 8, 0);
  fields.clamp();
  fields.immediate(38, 2);
  fields.immediate(32, 6, 2);
  if (is_half) fields.immediate(40, 1, 8);
  if (entry.row.slots[0].type == ValueType::f32) fields.part(59, 2, instruction.modifiers.omod);
  for (unsigned slot = 1; slot < entry.slot_count() && entry.field(slot) != Field::tied; ++slot) {
    if (entry.row.slots[slot].type == ValueType::field) return fields.constant(41, 2, slot);
    fields.vgpr(32 + 9 * slot, 9, slot);
    fields.mod(8 + slot, slot, OperandMod::abs);
    fields.mod(61 + slot, slot, OperandMod::neg);
  }
}

void map_fields(const Entry& entry, Instruction& instruction, Fields& fields) {
  Modifiers& modifiers = instruction.modifiers;
  switch (entry.format) {
    case Format::exp: return map_export(entry, instruction, fields);
    case Format::vintrp:
      if (is_wide_interpolation(entry)) return map_wide_interpolation(entry, instruction, fields);
      fields.vgpr(18, 8, 0);
      fields.immediate(8, 8);
      return instruction.opcode == Opcode::v_interp_mov_f32 ? fields.constant(0, 2, 1) : fields.vgpr(0, 8, 1);
    case Format::ldsdir:
      fields.vgpr(0, 8, 0);
      if (instruction.opcode == Opcode::lds_param_load) fields.immediate(8, 8);
      fields.part(16, 4, modifiers.selector);
      if (entry.generation() >= 12) fields.part(23, 1, modifiers.abid);
      return;
    default:
      fields.vgpr(0, 8, 0);
      fields.part(8, 3, modifiers.selector);
      fields.clamp();
      for (unsigned slot = 0; slot < 4; ++slot) {
        if (half_slots(entry.row) != 0) fields.mod(slot == 0 ? 14 : 10 + slot, slot, OperandMod::op_sel);
        if (slot == 0) continue;
        fields.vgpr(23 + 9 * slot, 9, slot);
        fields.mod(60 + slot, slot, OperandMod::neg);
      }
  }
}

/// The bits that name the opcode, and the length.
GraphicsCode heading(const Entry& entry) {
  const unsigned generation = entry.generation();
  const uint32_t number = entry.encoding.number;
  switch (entry.format) {
    case Format::exp: return {export_prefix(generation), 2};
    case Format::ldsdir: return {ldsdir_prefix | number << 20, 1};
    case Format::vinterp: return {vinterp_prefix | number << 16, 2};
    default:
      if (is_wide_interpolation(entry)) return {vop3_prefix(generation) | entry.encoding.wide_number << 16, 2};
      return {vintrp_prefix(generation) | number << 16, 1};
  }
}

Problem range_problem(const Entry& entry, const Instruction& instruction) {
  if (entry.format == Format::exp) {
    const bool is_known = !export_target_name(entry.target, instruction.use(0).value).empty();
    return is_known ? Problem{} : Problem{"is no export target of this chip", 0};
  }
  if (Attribute::of(instruction.modifiers).number >= Attribute::count) return {"its attribute is out of range"};
  if (instruction.opcode == Opcode::v_interp_mov_f32 && instruction.use(0).value > 2) return {"is out of range", 1};
  if (entry.row.has(Effect::tied_result) && instruction.uses().back().reg != instruction.def(0).reg)
    return {"must be the same register as the operand that it is tied to", 2};
  return {};
}

Opcode opcode_in(const Target& target, uint32_t first, Form& form) {
  const unsigned generation = target.processor->generation;
  const auto numbered = [&](Format format, unsigned number) {
    const auto space = static_cast<unsigned>(format);
    const unsigned at = number_starts[space] + number;
    const unsigned chip = static_cast<unsigned>(target.processor->instruction_set) * numbers_per_chip;
    return at < number_starts[space + 1] ? Opcode{numbered_opcodes[chip + at]} : Opcode::invalid;
  };
  const uint32_t prefix = first & 0xfc000000;
  if (prefix == export_prefix(generation)) return numbered(Format::exp, 0);
  if (generation >= 11) {
    if (first >> 24 == ldsdir_prefix >> 24) return numbered(Format::ldsdir, first >> 20 & 3);
    return first >> 24 == vinterp_prefix >> 24 ? numbered(Format::vinterp, first >> 16 & 127) : Opcode::invalid;
  }
  if (prefix == vintrp_prefix(generation)) return numbered(Format::vintrp, first >> 16 & 3);
  if (prefix != vop3_prefix(generation)) return Opcode::invalid;
  const Opcode opcode = numbered(Format::vop3, first >> 16 & 1023);
  if (has_form(target, opcode, Form::e64)) form = Form::e64;
  return opcode;
}

}  // namespace

unsigned half_slots(const Row& row) {
  unsigned slots = 0;
  for (unsigned slot = 0; slot < row.def_count + row.use_count; ++slot)
    slots |= row.slots[slot].type == ValueType::f16 ? 1U << slot : 0;
  return slots;
}

GraphicsCode encode_graphics(const Target& target, const Instruction& instruction) {
  const Entry entry(target, instruction.opcode, instruction.form);
  Instruction rest = instruction;  // Each field is taken out of it.
  Fields fields(rest, std::nullopt);
  map_fields(entry, rest, fields);
  if (rest.modifiers != Modifiers{}) fields.refuse("it has a modifier that this form lacks");
  for (unsigned slot = 0; slot < entry.slot_count(); ++slot) {
    if (rest.operands[slot].mods != OperandMod::none) fields.refuse("has a modifier that this form lacks", slot);
  }
  GraphicsCode code = heading(entry);
  code.bits |= fields.bits();
  code.problem = fields.problem ? fields.problem : range_problem(entry, instruction);
  return code;
}

unsigned decode_graphics(const Target& target, std::span<const uint32_t> code, Instruction& instruction) {
  Form form = Form::native;
  const Opcode opcode = opcode_in(target, code[0], form);
  if (!is_graphics(row(opcode).format)) return 0;
  const Entry entry(target, opcode, form);
  const unsigned dwords = heading(entry).dwords;
  if (dwords > code.size()) return 0;
  const uint64_t bits = code[0] | (dwords == 2 ? uint64_t{code[1]} << 32 : 0);
  Instruction found{opcode, form, entry.row.def_count, entry.row.use_count};
  Fields fields(found, bits);
  map_fields(entry, found, fields);
  copy_tied_operands(entry, found);
  // Bits that mean nothing here could change what it does. Those of an export's absent sources cannot.
  const GraphicsCode again = encode_graphics(target, found);
  const uint64_t compared = entry.format == Format::exp ? 0xffffffff : ~uint64_t{0};
  if (again.problem || ((again.bits ^ bits) & compared) != 0) return 0;
  instruction = found;
  return dwords;
}

}  // namespace comber::isa

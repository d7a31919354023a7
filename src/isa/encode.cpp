#include <algorithm>
#include <bit>

#include "isa/codec.h"
#include "isa/constants.h"
#include "isa/encoder.h"
#include "isa/features.h"
#include "isa/graphics_codec.h"
#include "isa/image.h"
#include "isa/image_codec.h"
#include "isa/printer.h"
#include "support/bits.h"
#include "support/error.h"

namespace comber::isa {
namespace {

using Kind = Operand::Kind;

constexpr unsigned high_half = 0x80;  // In the register field of a short true16 instruction.
constexpr Flag memory_flags =
    Flag::offen | Flag::idxen | Flag::gds | Flag::tfe | Flag::scale_offset | Flag::non_volatile;
constexpr Flag sdwa_flags = Flag::unused_sext | Flag::unused_preserve;

bool same_register(const Operand& a, const Operand& b) {
  return a.kind == Kind::reg && b.kind == Kind::reg && a.reg == b.reg;
}

/// gfx1250 gives both halves of a packed f32 source from an SGPR's low dword, so only that reading may be asked for.
bool is_broadcast_scalar(const Entry& entry, const Operand& operand, unsigned slot) {
  return slot != 0 && entry.row.slots[slot].type == ValueType::pk_f32 && entry.format == Format::vop3p &&
         !has_any(operand.mods, OperandMod::op_sel | OperandMod::op_sel_hi);
}

unsigned select_code(Select select) {
  return select == Select::dword ? sdwa::whole_dword : static_cast<unsigned>(select) - 1;
}

unsigned slot_of(const Entry& entry, Field field) {
  const auto* first = entry.signature.fields.data();
  return static_cast<unsigned>(std::find(first, first + entry.slot_count(), field) - first);
}

const char* form_problem(const Entry& entry) {
  if (entry.format == Format::none && !is_dual(entry.form)) return "this chip lacks the instruction";
  return "this chip lacks that form of the instruction";
}

}  // namespace

void Encoder::refuse(const char* reason, unsigned slot) {
  if (!problem_) problem_ = {reason, static_cast<uint8_t>(slot), in_second_};
}

void Encoder::use_constant_bus(unsigned source) {
  const auto* end = bus_.begin() + bus_count_;
  if (std::find(bus_.cbegin(), end, source) == end && bus_count_ < bus_.size()) bus_[bus_count_++] = source;
}

unsigned Encoder::register_code(const Entry& entry, const Instruction& instruction, unsigned slot) {
  const Operand& operand = instruction.operands[slot];
  const Bank bank = bank_of(operand.reg);
  if (!has_any(entry.accepts(slot), static_cast<Accepts>(1U << static_cast<unsigned>(bank))) &&
      (bank != Bank::sgpr || !is_broadcast_scalar(entry, operand, slot))) {
    refuse(bank == Bank::sgpr   ? "cannot be a scalar register"
           : bank == Bank::vgpr ? "cannot be a VGPR"
                                : "cannot be an AGPR",
           slot);
  }
  const unsigned dwords = entry.dwords(slot, instruction);
  // Any width will do for null, and a compare-and-swap's result may be given as wide as its data.
  const bool any_width =
      operand.reg == reg::null || (slot == 0 && has_all(entry.row.effects, Effect::atomic | Effect::tied_result));
  if (operand.count != dwords && !any_width) refuse("has the wrong number of registers", slot);
  const bool is_plain = dwords == 1 && bank == Bank::vgpr && operand.reg < reg::v0 + 256 && entry.format != Format::ds;
  if (const char* reason = is_plain ? nullptr : register_problem(entry, operand.reg, dwords)) refuse(reason, slot);
  if (bank == Bank::sgpr) {
    const unsigned field = scalar_code(target_, operand.reg);
    if (field == code::none) refuse("is a register that this chip lacks", slot);
    if (slot < entry.row.def_count && field >= code::zero) refuse("cannot be written", slot);
    // LLVM counts a short form's lane mask apart from the same register as a source.
    const bool is_implied = !entry.is_wide && entry.row.slots[slot].type == ValueType::lane_mask;
    const bool is_free =
        operand.reg == reg::null || (operand.reg == reg::m0 && instruction.opcode == Opcode::v_writelane_b32);
    if (slot >= entry.row.def_count && !is_free) use_constant_bus(field | (is_implied ? 0 : dwords << 9));
    return field;
  }
  const unsigned number = operand.reg % 256;
  if (!entry.shape.is_half(slot) || entry.is_wide) return code::first_vgpr + number;
  if (number >= high_half) refuse("must be below v128 in a short 16-bit instruction", slot);
  return code::first_vgpr + number + (has_any(operand.mods, OperandMod::op_sel) ? high_half : 0);
}

unsigned Encoder::constant_code(const Entry& entry, const Operand& operand, unsigned slot) {
  const Accepts accepts = entry.accepts(slot);
  const ValueType type = constant_type(entry, slot, operand.mods);
  const bool is_symbol = operand.kind == Kind::symbol;
  const uint64_t bits = is_symbol ? 0 : operand.value;
  if (!is_symbol && has_any(accepts, Accepts::inline_constant) &&
      !has_any(operand.mods, OperandMod::forced_literal | OperandMod::long_literal)) {
    const unsigned field = inline_code(entry, type, bits);
    if (field != code::none) return field;
  }
  if (!has_any(accepts, Accepts::literal)) {
    refuse(has_any(accepts, Accepts::inline_constant) ? "cannot be a literal" : "cannot be a constant", slot);
  }
  const uint32_t dword = literal_dword(type, bits);
  bool is_long = has_any(operand.mods, OperandMod::long_literal);
  if (is_64_bit(type)) {
    const bool may_be_long = target_.has(Feature::literal64) && !entry.is_wide;
    const bool is_signed = (entry.signature.signed_slots >> slot & 1) != 0;
    // Where it can, LLVM avoids depending on how an integer is extended.
    const bool is_ambiguous =
        type == ValueType::b64 && dword >> 31 != 0 && !has_any(operand.mods, OperandMod::forced_literal);
    is_long |= literal_value(type, is_signed, dword) != bits || entry.field(slot) == Field::constant ||
               (may_be_long && is_ambiguous);
    if (is_long && !may_be_long) refuse("does not fit a 32-bit literal", slot);
  } else if (is_long) {
    refuse("cannot be a 64-bit literal", slot);
  }
  const uint64_t literal = is_long ? bits : dword;
  const uint8_t dwords = is_long ? 2 : 1;
  if (literal_dwords_ != 0 && (literal != literal_ || dwords != literal_dwords_)) refuse("is a second literal", slot);
  literal_ = literal;
  literal_dwords_ = dwords;
  use_constant_bus(code::literal);
  return is_long ? code::long_literal : code::literal;
}

void Encoder::place(const Entry& entry, const Layout& layout, unsigned slot, unsigned value) {
  const Field field = entry.field(slot);
  Bits bits = layout[field];
  if (entry.form != Form::native) [[unlikely]] {
    if (entry.form == Form::sdwa && (field == Field::src0 || field == Field::src1)) {
      if (value < code::first_vgpr) code_.set(sdwa::scalar_sources[field == Field::src1 ? 1 : 0]);
      return code_.put(field == Field::src0 ? sdwa::src0 : bits, value);
    }
    if (entry.form == Form::sdwa && entry.format == Format::vopc && value != reg::vcc) {
      code_.set(sdwa::has_compare_dst);
      bits = sdwa::compare_dst;
    }
    if (is_dpp(entry.form) && field == Field::src0) return code_.put_dword(layout.dwords, value % 256);
  }
  if (bits.width == 0 && value != reg::vcc) refuse("must be vcc in this form", slot);
  if (bits.width != 0 && value < code::first_vgpr && !bits.holds(value)) refuse("does not fit its field", slot);
  code_.put(bits, value);
}

void Encoder::add_operand(const Entry& entry, const Layout& layout, const Instruction& instruction, unsigned slot) {
  const Operand& operand = instruction.operands[slot];
  const Field field = entry.field(slot);
  if (field >= Field::constant) [[unlikely]] {
    if (field == Field::constant) {
      if (operand.kind < Kind::constant) refuse("must be a constant", slot);
      constant_code(entry, operand, slot);
    } else if (!same_register(operand,
                              field == Field::tied ? instruction.operands[0] : instruction.operands[slot + 1])) {
      refuse("must be the same register as the operand that it is tied to", slot);
    }
    return;
  }
  if (operand.select != Select::dword && entry.form != Form::sdwa) refuse("selects part of a dword without SDWA", slot);
  if (entry.row.slots[slot].type == ValueType::field) {
    const Bits bits = layout[field];
    const auto value = static_cast<int64_t>(operand.kind == Kind::constant ? operand.value : 0);
    const bool is_negative = bits.width == 16 && (fits_signed(value, 16) ||
                                                  (value >> 32 == 0 && fits_signed(static_cast<int32_t>(value), 16)));
    if (operand.kind < Kind::constant) refuse("must be a constant", slot);
    if (static_cast<uint64_t>(value) > bits.mask() && !is_negative) refuse("does not fit its field", slot);
    return code_.put(bits, static_cast<uint32_t>(value));
  }
  if (operand.kind == Kind::reg) {
    const unsigned value = register_code(entry, instruction, slot);
    if (field != Field::soffset || entry.format != Format::smem) place(entry, layout, slot, value);
  } else if (operand.kind == Kind::none) {
    if (!has_any(entry.accepts(slot), Accepts::absent)) refuse("is missing", slot);
    if (entry.format == Format::other || (field == Field::soffset && is_buffer(entry.format)))
      code_.put(layout[field], layout.no_scalar);
  } else if (field == Field::soffset && operand.value == 0 && operand.kind == Kind::constant &&
             is_buffer(entry.format) && layout[field].width == 7) {
    code_.put(layout[field], layout.no_scalar);  // gfx12 has no constants here; null reads as zero.
  } else {
    place(entry, layout, slot, constant_code(entry, operand, slot));
  }
}

[[gnu::flatten]] void Encoder::add_operands(const Entry& entry, const Layout& layout, const Instruction& instruction,
                                            unsigned slots) {
  for (unsigned slot = 0; slot < slots; ++slot) add_operand(entry, layout, instruction, slot);
}

void Encoder::add_modifier_bits(const Entry& entry, const Instruction& instruction) {
  Word wanted = pack_modifiers(instruction);
  if (wanted == 0) return;
  const ModifierSet& set = entry.modifiers();
  for (unsigned index = 0; index < set.size; ++index) {
    if ((wanted >> set.bits[index].place & 1) != 0) code_.set(set.bits[index].encoded);
  }
  if (entry.shape.halves != 0 && !set.has(Suffix::op_sel)) {  // Only `.h` can spell it.
    for (unsigned slot = 0; slot < entry.slot_count(); ++slot) {
      const Operand& operand = instruction.operands[slot];
      if (!has_any(operand.mods, OperandMod::op_sel) || !entry.shape.is_half(slot)) continue;
      if (operand.kind != Kind::reg || operand.reg < reg::v0) refuse("must be a VGPR to select its high half", slot);
      if (!entry.is_wide) wanted &= ~(Word{1} << isa::place(slot, OperandMod::op_sel));
    }
  }
  wanted &= ~set.places;
  if (wanted >> 64 != 0) refuse("it has a modifier that this form lacks");
  for (unsigned slot = 0; slot < entry.slot_count() && wanted != 0; ++slot) {
    auto mods = static_cast<OperandMod>(wanted >> (slot * 8));
    if (!set.has(Suffix::op_sel_hi)) mods &= ~OperandMod::op_sel_hi;

    if (mods != OperandMod::none && entry.field(slot) < Field::tied)
      refuse("has a modifier that this form lacks", slot);
  }
}

void Encoder::add_sdwa(const Entry& entry, const Instruction& instruction) {
  code_.put(layout_of(entry)[Field::src0], code::sdwa);
  ++dwords_;
  const Flag unused = instruction.modifiers.flags & sdwa_flags;
  if (entry.shape.has(Trait::dst_sel)) {
    code_.put(sdwa::unused, unused == Flag::unused_sext ? 1 : unused == Flag::none ? 0 : 2);
  } else if (instruction.operands[0].select != Select::dword || unused != Flag::none) {
    refuse("cannot be written in part", 0);
  }
  if (entry.format != Format::vopc) code_.put(sdwa::dst_select, select_code(instruction.operands[0].select));
  for (unsigned index = 0; index < (entry.format == Format::vop1 ? 1 : 2); ++index) {
    code_.put(sdwa::source_selects[index], select_code(instruction.use(index).select));
  }
}

void Encoder::add_dpp(const Entry& entry, const Instruction& instruction) {
  const Modifiers& modifiers = instruction.modifiers;
  const auto control = static_cast<uint32_t>(modifiers.immediate);
  const bool fetches = has_any(modifiers.flags, Flag::fetch_inactive);
  Code extra;
  unsigned marker = code::dpp;
  if (is_dpp8(entry.form)) {
    if (!dpp::lanes.holds(control)) refuse("its DPP8 lanes are out of range");
    marker = fetches ? code::dpp8_fetch_inactive : code::dpp8;
    extra.put(dpp::lanes, control);
  } else {
    if (!dpp::is_valid_control(entry, control)) refuse("it cannot have that DPP control on this chip");
    if ((modifiers.row_mask | modifiers.bank_mask) > 15) refuse("its DPP masks are out of range");
    if (fetches && !target_.has(Feature::dpp8)) refuse("this chip has no fi modifier");
    extra.put(dpp::control, control);
    extra.put(dpp::row_mask, modifiers.row_mask);
    extra.put(dpp::bank_mask, modifiers.bank_mask);
    if (fetches) extra.set(dpp::fetch_inactive);
    if (has_any(modifiers.flags, Flag::bound_ctrl)) extra.set(dpp::bound_ctrl);
  }
  code_.put(layout_of(entry)[Field::src0], marker);
  code_.put_dword(dwords_++, extra.dword(0));
}

/// One bit gives the bank of all data, or of an MFMA's result and accumulator.
void Encoder::add_banks(const Entry& entry, const Layout& layout, const Instruction& instruction) {
  unsigned banks = 0;
  for (unsigned slot = 0; slot < entry.slot_count(); ++slot) {
    const Operand& operand = instruction.operands[slot];
    if (operand.kind != Kind::reg || !has_all(entry.shape.accepts[slot], Accepts::vgpr | Accepts::agpr)) continue;
    const bool is_agpr = operand.reg >= reg::a0;
    const Field field = entry.field(slot);
    if (field == Field::src0 || field == Field::src1) {
      if (is_agpr) code_.set(layout.agpr_sources + (field == Field::src1 ? 1 : 0));
      continue;
    }
    banks |= is_agpr ? 2 : 1;
    if (banks == 3) refuse("must be in the same bank as the other data, VGPRs or AGPRs", slot);
    if (is_agpr) code_.set(layout.agpr_data);
  }
}

void Encoder::add_vector_parts(const Entry& entry, const Layout& layout, const Instruction& instruction) {
  const Modifiers& modifiers = instruction.modifiers;
  if (has_any(modifiers.flags, entry.form == Form::sdwa ? memory_flags : memory_flags | sdwa_flags) ||
      modifiers.cache != 0) {
    refuse("it has a modifier that this form lacks");
  }
  if (entry.form == Form::sdwa) add_sdwa(entry, instruction);
  if (is_dpp(entry.form)) add_dpp(entry, instruction);
  if (entry.row.unit == Unit::matrix) add_banks(entry, layout, instruction);
  if (entry.row.has(Effect::reads_vcc)) use_constant_bus(reg::vcc);
  if (entry.row.has(Effect::reads_m0)) use_constant_bus(scalar_code(target_, reg::m0) | 1U << 9);
  if (bus_count_ > 1 && bus_count_ > constant_bus_limit(target_, instruction.opcode)) {
    refuse("it reads more scalar registers and literals than the constant bus carries");
  }
  add_modifier_bits(entry, instruction);
}

void Encoder::add_scalar_offset(const Entry& entry, const Layout& layout, const Instruction& instruction) {
  const unsigned slot = slot_of(entry, Field::soffset);
  if (slot == entry.slot_count()) return;
  const Operand& operand = instruction.operands[slot];
  const bool has_register = operand.kind == Kind::reg;
  const unsigned field = has_register ? scalar_code(target_, operand.reg) : layout.no_scalar;
  if (field >= code::zero) refuse("does not fit its field", slot);
  if (entry.generation() > 9) return code_.put(layout[Field::soffset], field);
  if (has_register && instruction.modifiers.immediate == 0 && !has_any(operand.mods, OperandMod::forced_literal)) {
    return code_.put(layout.offset, field);
  }
  code_.set(smem_has_immediate);
  if (!has_register) return;
  code_.set(smem_has_soffset);
  code_.put(layout[Field::soffset], field);
}

void Encoder::add_flat_address(const Entry& entry, const Layout& layout, const Instruction& instruction) {
  const unsigned slot = slot_of(entry, Field::base);
  const bool has_base = slot < entry.slot_count() && instruction.operands[slot].kind != Kind::none;
  unsigned no_base = layout.no_scalar;
  if (entry.format == Format::scratch) {
    const bool has_address = instruction.operands[slot - 1].kind != Kind::none;
    if (has_address && layout.has_address != 0) code_.set(layout.has_address);
    if (has_address && has_base && !target_.has(Feature::scratch_both_addresses))
      refuse("this chip takes vaddr or saddr, not both");
    if (!has_address && !has_base && !target_.has(Feature::scratch_without_address))
      refuse("this chip needs vaddr or saddr");
    if (!has_address && layout.has_address == 0) no_base = gfx10_no_scratch_address;
  }
  if (!has_base) code_.put(layout[Field::base], no_base);
}

void Encoder::add_memory_parts(const Entry& entry, const Layout& layout, const Instruction& instruction) {
  const Modifiers& modifiers = instruction.modifiers;
  if (layout.signed_offset ? !fits_signed(modifiers.immediate, layout.offset.width)
                           : !layout.offset.holds(modifiers.immediate))
    refuse("its offset is out of range");
  code_.put(layout.offset, modifiers.immediate);
  unsigned policy = modifiers.cache;
  if (entry.row.has(Effect::atomic) && entry.format != Format::ds) {
    const bool returns = instruction.operands[0].kind != Kind::none;
    if (!returns && (policy & cache::atomic_return) != 0) refuse("is missing, although the cache bits ask for it", 0);
    if (returns && entry.row.has(Effect::tied_result) &&
        !same_register(instruction.operands[0], instruction.operands[entry.slot_count() - 1])) {
      refuse("must be the same register as the data", 0);
    }
    if (returns) policy |= cache::atomic_return;
  }
  const auto add_bits = [&](unsigned bits, std::span<const uint8_t> positions) {
    for (; bits != 0; bits &= bits - 1) {
      const unsigned index = std::countr_zero(bits);
      if (index >= positions.size() || positions[index] == 0) return refuse("it has a modifier that this chip lacks");
      code_.set(positions[index]);
    }
  };
  add_bits(policy, layout.cache);
  add_bits(to_bits(modifiers.flags), layout.flags);
  if (entry.format == Format::mtbuf && !layout.data_format.holds(modifiers.selector))
    refuse("its format is out of range");
  const bool has_operands = entry.slot_count() != 0;
  code_.put(layout.data_format, entry.format == Format::mtbuf ? modifiers.selector : 1);
  if (layout.agpr_data != 0) add_banks(entry, layout, instruction);
  if (entry.format == Format::smem) add_scalar_offset(entry, layout, instruction);
  if (is_flat(entry.format)) add_flat_address(entry, layout, instruction);
  if (entry.format == Format::other) {
    code_.put({56, 8}, layout.no_scalar);
    if (instruction.use(2).kind != instruction.use(3).kind) refuse("it takes two descriptor groups or four");
  }
  if (is_buffer(entry.format) && has_operands) {
    const unsigned slot = entry.row.def_count;
    if (instruction.operands[slot].kind == Kind::none && entry.dwords(slot, modifiers) != 0)
      refuse("is missing, although offen or idxen asks for it", slot);
  }
}

bool Encoder::check_counts(const Entry& entry, const Instruction& instruction) {
  if (!entry.exists()) refuse(form_problem(entry));
  if (instruction.def_count != entry.row.def_count || instruction.use_count < entry.row.use_count) {
    refuse("it has the wrong number of operands");
  }
  return !problem_;
}

Problem Encoder::add(const Instruction& instruction) {
  const Entry entry(target_, instruction.opcode, instruction.form);
  if (is_dual(instruction.form)) refuse("half of a VOPD pair cannot stand alone");
  if (!check_counts(entry, instruction)) return problem_;
  if (is_graphics(entry.format)) {
    const GraphicsCode code = encode_graphics(target_, instruction);
    code_ = Code(code.bits);
    dwords_ = code.dwords;
    return code.problem;
  }
  const Layout& layout = layout_of(entry);
  const unsigned number = entry.is_wide ? entry.encoding.wide_number : entry.encoding.number;
  if (entry.is_wide) code_ = Code(constant_bits[entry.shape.constant]);
  dwords_ = layout.dwords;
  code_.put_dword(dwords_ == 4 ? 2 : 0, layout.prefix);
  code_.put(layout.number, number);
  code_.put(layout.high_number, number);
  add_operands(entry, layout, instruction, entry.slot_count());
  if (is_vector(entry.format)) {
    add_vector_parts(entry, layout, instruction);
  } else if (is_memory(entry.format)) {
    add_memory_parts(entry, layout, instruction);
  } else if (pack_modifiers(instruction) != 0) {
    refuse("a scalar instruction takes no modifiers");
  }
  return problem_;
}

void Encoder::append_to(std::vector<uint32_t>& code) const {
  for (unsigned index = 0; index < dwords_; ++index) code.push_back(code_.dword(index));
  for (unsigned index = 0; index < literal_dwords_; ++index) code.push_back(literal_ >> (index * 32));
}

std::string describe(const Target& target, const Instruction& instruction, Problem problem) {
  const std::string_view chip = target.processor->name;
  const std::string_view spelling = mnemonic(target, instruction.opcode);
  if (problem.slot == Problem::whole) return fmt::format("cannot encode {} for {}: {}", spelling, chip, problem.reason);
  const bool is_result = problem.slot < instruction.def_count;
  const Operand& operand = instruction.operands[problem.slot];
  std::string shown;
  if (operand.kind == Kind::reg) print_register(operand.reg, operand.count, shown);
  if (operand.kind == Kind::constant) shown = fmt::format("{:#x}", operand.value);
  return fmt::format("cannot encode {} for {}: {} {}{} {}", spelling, chip, is_result ? "result" : "source",
                     is_result ? problem.slot : problem.slot - instruction.def_count,
                     shown.empty() ? shown : " (" + shown + ")", problem.reason);
}

void encode(const Target& target, const Instruction& instruction, std::vector<uint32_t>& code) {
  if (is_image(instruction.opcode)) {
    ImageCode image;
    if (const Problem problem = encode_image(target, instruction, image))
      fail("{}", describe(target, instruction, problem));
    code.insert(code.end(), image.dwords.begin(), image.dwords.begin() + image.size);
    return;
  }
  Encoder encoder(target);
  if (const Problem problem = encoder.add(instruction)) fail("{}", describe(target, instruction, problem));
  encoder.append_to(code);
}

bool can_encode(const Target& target, const Instruction& instruction) {
  ImageCode image;
  return !(is_image(instruction.opcode) ? encode_image(target, instruction, image) : Encoder(target).add(instruction));
}

}  // namespace comber::isa

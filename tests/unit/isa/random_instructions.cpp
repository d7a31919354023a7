#include "random_instructions.h"

#include <algorithm>

#include "isa/constants.h"
#include "isa/encoding.h"
#include "isa/features.h"
#include "isa/graphics.h"
#include "isa/image.h"

namespace comber::isa::testing {
namespace {

using Kind = Operand::Kind;
constexpr unsigned tries = 400;

/// LLVM allows only some pairs of formats and scale formats; these are the plain ones.
void keep_to_known_formats(const Entry& entry, Modifiers& modifiers) {
  if (entry.signature.has(Quirk::formats)) {
    modifiers.cbsz %= 5;
    modifiers.blgp %= 5;
  }
  if (modifiers.scale_a > 5) modifiers.scale_a %= 2;
  if (modifiers.scale_b > 5) modifiers.scale_b %= 2;
  if (entry.modifiers().has(Suffix::index_key)) modifiers.abid %= 2;
}

/// Instructions that can be encoded, but that llvm-mc 22 refuses or gets wrong.
bool is_beyond_llvm(const Target& target, const Instruction& instruction) {
  const Entry entry(target, instruction.opcode, instruction.form);
  const unsigned policy = instruction.modifiers.cache;
  if (target.has(Feature::policy_scopes)) {  // These hints have no names, or clash with BYPASS.
    const unsigned hint = policy & cache::hint_mask;
    if (entry.row.has(Effect::atomic) ? hint > 3 || policy == 27 : hint == 7) return true;
  } else if (entry.row.has(Effect::atomic) && !target.has(Feature::policy_sc)) {
    if ((policy & (cache::dlc | cache::scc)) != 0) return true;  // It drops the bit.
  }
  if (is_image(instruction.opcode)) {  // It lacks some widths of address and of result.
    const ImageOperation operation = image_operation(instruction.opcode);
    const ImageControl control = image_control(instruction.modifiers);
    if (control.dimension >= ImageDimension::d2_msaa && (operation.has_sampler() || operation.has(ImagePart::level)))
      return true;
    const bool gives_four = operation.kind == ImageKind::gather || operation.kind == ImageKind::fragment_load;
    return gives_four && has_all(control.flags, ImageFlag::d16 | ImageFlag::tfe);
  }
  const Operand& first = instruction.operands[0];
  const Opcode opcode = instruction.opcode;
  if (opcode == Opcode::v_alignbit_b32 || opcode == Opcode::v_alignbyte_b32)
    return is_dpp(instruction.form) && instruction.use(2).value == 0x3e22f983;
  if (opcode == Opcode::v_cvt_scalef32_sr_pk_fp4_f32) return instruction.use(0).kind == Kind::constant;
  if (name(opcode).starts_with("v_wmma") && entry.row.use_count > 2 && instruction.use(2).kind == Kind::constant) {
    return instruction.use(2).mods != OperandMod::none || instruction.use(2).value == 0x3e22f983 ||
           instruction.use(2).value == 0x3e22;
  }
  if (instruction.opcode == Opcode::v_ldexp_f16 && instruction.form == Form::sdwa)
    return instruction.use(1).kind == Kind::constant;
  if (name(instruction.opcode).starts_with("s_waitcnt_") && entry.format == Format::sopk) return first.reg != reg::null;
  return std::ranges::any_of(instruction.uses(), [](const Operand& operand) {  // No notation has such a double.
    return operand.kind == Kind::constant && operand.count == 2 && (operand.value >> 52 & 0x7ff) == 0x7ff &&
           operand.mods != OperandMod::none;
  });
}

}  // namespace

Reg RandomInstructions::draw_scalar(unsigned dwords, bool is_ordinary) {
  const unsigned step = dwords > 2 ? 4 : dwords;
  if (is_ordinary || dwords > 2 || !one_in(4)) return below((100 - dwords) / step) * step;
  if (dwords == 1 && target_.has(Feature::null_register) && one_in(4)) return reg::null;
  constexpr std::array<Reg, 3> pairs{reg::vcc, reg::vcc, reg::ttmp0 + 2};
  return pairs[below(pairs.size())] + (dwords == 1 ? below(2) : 0);
}

void RandomInstructions::draw_operand(Instruction& instruction, unsigned slot) {
  const Entry entry(target_, instruction.opcode, instruction.form);
  Operand& operand = instruction.operands[slot];
  const Accepts allowed = accepts(target_, instruction.opcode, instruction.form, slot);
  Accepts kind = Accepts::none;
  while (!has_any(allowed, kind)) kind = static_cast<Accepts>(1U << below(6));
  const ValueType type = constant_type(entry, slot, operand.mods);
  if (kind == Accepts::absent) {
    if (entry.field(slot) == Field::soffset && is_buffer(entry.format)) return draw_operand(instruction, slot);
    operand = {};
  } else if (type == ValueType::field) {
    operand = {.kind = Kind::constant,
               .count = 1,
               .value = below(one_in(2) || entry.signature.notation == Notation::index_mode ? 8 : 0x10000)};
  } else if (has_any(kind, Accepts::inline_constant | Accepts::literal)) {
    const bool is_signed = (entry.signature.signed_slots >> slot & 1) != 0;
    const unsigned field = one_in(2) || type == ValueType::b16 ? code::zero + below(81) : code::first_float + below(9);
    operand.kind = Kind::constant;
    operand.count = is_64_bit(type) ? 2 : 1;
    operand.value =
        kind == Accepts::literal ? literal_value(type, is_signed, random_()) : inline_value(type, field).value_or(0);
    if (kind != Accepts::literal && field >= code::first_float && repeats_floats(entry)) operand.value *= 0x10001;
    if (kind == Accepts::literal && is_64_bit(type) && one_in(2)) operand.value = random_();
    if (entry.shape.is_half(slot) && !entry.is_wide) operand.mods &= ~OperandMod::op_sel;
  } else {
    operand.kind = Kind::reg;
    operand.count = std::max(entry.dwords(slot, instruction), 1U);
    const unsigned step = operand.count > 1 && target_.has(Feature::aligned_vgpr_tuples) ? 2 : 1;
    operand.reg = (kind == Accepts::agpr ? reg::a0 : reg::v0) + (below((257 - operand.count) / step) * step);
    // LLVM refuses some partial overlaps of matrices.
    if (entry.row.has(Effect::early_clobber) && entry.row.unit != Unit::matrix)
      operand.reg = reg::v0 + (slot * 64) + (below(8) * 2);
    if (entry.row.unit == Unit::matrix) operand.reg = (operand.reg / 256 * 256) + (slot * 40) + (below(2) * 2);
    if (kind == Accepts::sgpr) operand.reg = draw_scalar(operand.count, is_memory(entry.format));
    if (kind == Accepts::sgpr && allowed == (Accepts::sgpr | Accepts::inline_constant) && entry.format == Format::sop1)
      operand.reg = reg::m0;
    if (entry.row.slots[slot].type == ValueType::lane_mask && !entry.is_wide && !one_in(3)) operand.reg = reg::vcc;
  }
}

void RandomInstructions::draw_vector_modifiers(Instruction& instruction) {
  const Entry entry(target_, instruction.opcode, instruction.form);
  Modifiers& modifiers = instruction.modifiers;
  if (!one_in(4)) {
    unpack_modifiers((Word{random_()} << 64 | random_()) & entry.modifiers().places, instruction);
    keep_to_known_formats(entry, modifiers);
    for (unsigned slot = 0; slot < entry.slot_count(); ++slot) {
      if (entry.shape.is_half(slot) && entry.field(slot) < Field::tied && one_in(3))
        instruction.operands[slot].mods |= OperandMod::op_sel;
      if (is_dual(entry.form) && entry.field(slot) < Field::tied && one_in(8))
        instruction.operands[slot].mods |= OperandMod::neg;
    }
  }
  add_implied_op_sel_hi(entry, instruction);
  if (is_dual(entry.form) && instruction.opcode == Opcode::v_bitop3_b32)
    modifiers.immediate = static_cast<int32_t>(below(256));
  if (entry.form == Form::sdwa) {
    for (unsigned index = 0; index < (entry.format == Format::vop1 ? 1 : 2); ++index)
      instruction.operands[entry.row.def_count + index].select = static_cast<Select>(below(7));
    if (entry.shape.has(Trait::dst_sel) && !entry.row.has(Effect::tied_result))
      instruction.operands[0].select = static_cast<Select>(below(7));
    if (entry.shape.has(Trait::dst_sel) && !one_in(3))
      modifiers.flags |= one_in(2) ? Flag::unused_sext : Flag::unused_preserve;
  }
  if (!is_dpp(entry.form)) return;
  modifiers.immediate = static_cast<int32_t>(is_dpp8(entry.form) ? below(1 << 24)
                                             : one_in(4)         ? below(0x100)
                                                                 : 0x100 + below(0x70));
  if (one_in(3)) modifiers.flags |= Flag::fetch_inactive;
  if (is_dpp8(entry.form)) return;
  modifiers.row_mask = below(16);
  modifiers.bank_mask = below(16);
  if (one_in(2)) modifiers.flags |= Flag::bound_ctrl;
}

void RandomInstructions::draw_memory_modifiers(Instruction& instruction) {
  const Entry entry(target_, instruction.opcode, instruction.form);
  Modifiers& modifiers = instruction.modifiers;
  const bool accesses = entry.row.has(Effect::loads | Effect::stores);
  const OffsetRange range = offset_range(target_, entry.format);
  if (accesses && !one_in(4))
    modifiers.immediate = range.least + static_cast<int32_t>(below(range.most - range.least + 1));
  if (entry.signature.has(Quirk::swizzle)) modifiers.immediate = static_cast<int32_t>(below(0x10000));
  if (entry.format == Format::ds) {
    if (!accesses && entry.row.has(Effect::reads_m0)) modifiers.flags |= Flag::gds;
    return;
  }
  if (accesses && one_in(2)) modifiers.cache = below(32) & below(32);
  if (entry.format == Format::mtbuf) modifiers.selector = below(64);
  if (is_buffer(entry.format) && accesses && !entry.signature.has(Quirk::no_address)) {
    if (one_in(2)) modifiers.flags |= Flag::offen;
    if (one_in(2)) modifiers.flags |= Flag::idxen;
  }
  if (accesses && one_in(8) && target_.has(Feature::clusters)) modifiers.flags |= Flag::non_volatile;
}

Instruction RandomInstructions::draw_image(Opcode opcode) {
  const ImageOperation operation = image_operation(opcode);
  const unsigned generation = target_.processor->generation;
  const bool is_ray = operation.kind == ImageKind::ray;
  ImageControl control{.flags = static_cast<ImageFlag>(below(128) & below(128))};
  Instruction instruction{opcode, Form::native, row(opcode).def_count};
  if (is_ray) {
    control.flags &= ImageFlag::a16;
  } else {
    control.dmask = below(16);
    control.dimension = static_cast<ImageDimension>(generation == 9 ? 0 : below(8));
    instruction.modifiers.cache = below(32) & below(32);
  }
  instruction.modifiers.immediate = as_immediate(control);
  const auto add = [&](Reg first, unsigned count) {
    return instruction.operands[instruction.def_count + instruction.use_count++] =
               count == 0 ? Operand{} : Operand{.kind = Kind::reg, .count = static_cast<uint8_t>(count), .reg = first};
  };
  add(draw_scalar(8, true), is_ray ? 4 : 8);
  add(draw_scalar(4, true), operation.has_sampler() ? 4 : 0);
  const unsigned dwords = image_address_dwords(target_, operation, control);
  const AddressRuns runs = generation == 12 || one_in(2) ? scattered_address(target_, operation, dwords)
                                                         : AddressRuns{1, {static_cast<uint8_t>(dwords)}};
  for (const unsigned width : runs.widths()) add(reg::v0 + below(240), width);
  Operand data = add((one_in(4) ? reg::a0 : reg::v0) + below(240), image_data_dwords(target_, operation, control));
  if (!operation.has_data()) instruction.operands[instruction.def_count + --instruction.use_count] = {};
  if (operation.compares_and_swaps() && !control.has(ImageFlag::tfe)) data.count /= 2;
  const bool returns = operation.kind == ImageKind::atomic && (instruction.modifiers.cache & cache::atomic_return) != 0;
  if (returns || !operation.has_data()) instruction.operands[0] = data;
  if (operation.transforms_ray())
    std::ranges::copy(image_addresses(instruction).subspan(2, 2), &instruction.operands[1]);
  return instruction;
}

/// Most draws have a modifier that the form lacks, and are drawn again.
Instruction RandomInstructions::draw_graphics(Instruction instruction) {
  const Entry entry(target_, instruction.opcode, instruction.form);
  Modifiers& modifiers = instruction.modifiers;
  if (!one_in(3)) modifiers.immediate = static_cast<int32_t>(below(entry.format == Format::exp ? 16 : 512));
  if (one_in(2)) modifiers.selector = below(16);
  if (one_in(3)) modifiers.abid = 1;
  if (one_in(4)) modifiers.flags = Flag::clamp;
  if (one_in(6)) modifiers.omod = below(4);
  for (unsigned slot = 0; slot < entry.slot_count(); ++slot) {
    Operand& operand = instruction.operands[slot];
    draw_operand(instruction, slot);
    if (operand.kind == Kind::constant) operand.value = below(entry.format == Format::exp ? export_target::end : 3);
    for (const OperandMod mod : {OperandMod::neg, OperandMod::abs, OperandMod::op_sel})
      operand.mods |= one_in(6) ? mod : OperandMod::none;
    if (entry.format == Format::exp && has_any(export_flags(modifiers), ExportFlag::compressed) && slot % 2 == 0 &&
        slot != 0)
      operand = instruction.operands[slot - 1];
  }
  copy_tied_operands(entry, instruction);
  return instruction;
}

Instruction RandomInstructions::draw(Opcode opcode, Form form) {
  if (is_image(opcode)) return draw_image(opcode);
  const Entry entry(target_, opcode, form);
  Instruction instruction{opcode, form, entry.row.def_count, entry.row.use_count};
  if (is_vector(entry.format) || is_dual(form)) draw_vector_modifiers(instruction);
  if (is_memory(entry.format)) draw_memory_modifiers(instruction);
  if (is_graphics(entry.format)) return draw_graphics(instruction);
  for (unsigned slot = entry.slot_count(); slot-- > 0;) {
    if (entry.field(slot) < Field::tied) draw_operand(instruction, slot);
  }
  copy_tied_operands(entry, instruction);
  if (is_dual(form) && opcode == Opcode::v_bitop3_b32) instruction.operands[3] = {.kind = Kind::constant, .count = 1};
  if (entry.row.has(Effect::atomic) && entry.format != Format::ds && instruction.def(0).kind != Kind::none) {
    instruction.modifiers.cache |= cache::atomic_return;
    if (entry.row.has(Effect::tied_result)) instruction.operands[0].reg = instruction.uses().back().reg;
  }
  return instruction;
}

std::optional<Decoded> RandomInstructions::single(Opcode opcode, Form form) {
  for (unsigned attempt = 0; attempt < tries * 20; ++attempt) {
    const Instruction instruction = draw(opcode, form);
    if (can_encode(target_, instruction) && !is_beyond_llvm(target_, instruction))
      return Decoded{.count = 1, .instructions = {instruction}};
  }
  return std::nullopt;
}

std::optional<Decoded> RandomInstructions::pair(Opcode x, Opcode y) {
  for (unsigned attempt = 0; attempt < tries; ++attempt) {
    const Decoded both{.count = 2, .instructions = {draw(x, Form::dual_x), draw(y, Form::dual_y)}};
    if (can_encode_dual(target_, both.instructions[0], both.instructions[1])) return both;
  }
  return std::nullopt;
}

}  // namespace comber::isa::testing

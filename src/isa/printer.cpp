#include "isa/printer.h"

#include <bit>
#include <cmath>

#include "isa/constants.h"
#include "isa/encoder.h"
#include "isa/features.h"
#include "isa/graphics_codec.h"
#include "isa/image.h"
#include "isa/image_codec.h"
#include "isa/layout.h"
#include "isa/syntax.h"
#include "support/bits.h"

namespace comber::isa {
namespace {

using Kind = Operand::Kind;

constexpr std::array<Name, 9> float_names{"0.5", "-0.5", "1.0", "-1.0", "2.0", "-2.0", "4.0", "-4.0", "0.15915494"};

class Printer {
 public:
  Printer(const Target& target, const Instruction& instruction, std::string& text, std::string_view symbol)
      : entry_(target, instruction.opcode, instruction.form),
        instruction_(instruction),
        modifiers_(instruction.modifiers),
        text_(text),
        symbol_(symbol) {}

  /// `spells_mask` is for a VOPD pair's v_cndmask: only the three-dword form names its lane mask.
  void print(bool spells_mask = true) {
    print_mnemonic();
    uses_halves_ = needs_halves();
    for (unsigned index = 0; index < entry_.signature.spelt_count; ++index) {
      const unsigned slot = entry_.signature.order[index];
      if (entry_.row.slots[slot].type == ValueType::lane_mask && !spells_mask) continue;
      if (is_spelt(slot)) print_slot(slot);
    }
    if (is_vector(entry_.format) || is_dual(entry_.form)) print_vector_modifiers();
    if (is_memory(entry_.format)) print_memory_modifiers();
  }

 private:
  [[nodiscard]] bool has(Flag flag) const { return has_any(modifiers_.flags, flag); }
  [[nodiscard]] bool has(unsigned slot, OperandMod mod) const {
    return slot != SlotList::no_slot && has_any(instruction_.operands[slot].mods, mod);
  }
  void flag(Flag flag, std::string_view word) {
    if (has(flag)) text_ += word;
  }
  void separate() {
    text_ += is_first_ ? " " : ", ";
    is_first_ = false;
  }
  void number(std::string_view label, int64_t value) {
    text_ += label;
    append_decimal(value, text_);
  }
  void hexadecimal(std::string_view label, int64_t value) {
    text_ += label;
    if (value < 0) text_ += '-';
    append_hexadecimal(value < 0 ? -value : value, text_);
  }

  void print_mnemonic() {
    const Encoding& encoding = entry_.encoding;
    if (is_dual(entry_.form) && encoding.dual_mnemonic != 0) {
      text_ += text_at(encoding.dual_mnemonic);
      return;
    }
    text_ += mnemonic(entry_.target, instruction_.opcode);
    if (entry_.form == Form::sdwa) {
      text_ += "_sdwa";
    } else if (is_dpp(entry_.form)) {
      const bool is_bare = entry_.format == Format::vopc && !entry_.is_wide;
      text_ += entry_.is_wide ? "_e64_dpp" : is_bare ? "" : "_dpp";
    } else if (entry_.form == Form::e64 || entry_.shape.has(entry_.is_wide ? Trait::e64_suffix : Trait::e32_suffix)) {
      text_ += entry_.is_wide ? "_e64" : "_e32";
    }
  }

  /// LLVM reads `.l` and `.h` by default only on gfx11, so later chips get them only where nothing else will do.
  [[nodiscard]] bool needs_halves() const {
    if (entry_.shape.halves == 0) return false;
    if (entry_.generation() == 11 || entry_.shape.has(Trait::only_halves)) return true;
    if (entry_.is_wide && !entry_.shape.has(Trait::high_needs_halves)) return false;
    for (unsigned slot = 0; slot < entry_.slot_count(); ++slot) {
      if (has(slot, OperandMod::op_sel)) return true;
    }
    return false;
  }

  [[nodiscard]] bool is_spelt(unsigned slot) const {
    const Field field = entry_.field(slot);
    if (is_dual(entry_.form) && instruction_.opcode == Opcode::v_bitop3_b32) return field != Field::src2;
    if (instruction_.operands[slot].kind != Kind::none) return true;
    return field == Field::address || field == Field::soffset ||
           (field == Field::base && entry_.format != Format::flat);
  }

  void print_slot(unsigned slot) {
    const Operand& operand = instruction_.operands[slot];
    separate();
    if (entry_.field(slot) == Field::soffset) return print_soffset(slot);
    if (entry_.row.slots[slot].type != ValueType::field) return print_with_mods(slot);
    if (operand.kind == Kind::symbol || (entry_.signature.notation == Notation::branch && !symbol_.empty())) {
      text_ += symbol_;
    } else {
      print_immediate(entry_.target, entry_.signature.notation, static_cast<uint16_t>(operand.value), text_);
    }
  }

  void print_soffset(unsigned slot) {
    const Operand& operand = instruction_.operands[slot];
    if (entry_.signature.has(Quirk::prefetch)) {
      hexadecimal("", modifiers_.immediate);
      separate();
    } else if (entry_.format == Format::smem) {
      if (operand.kind == Kind::none) return hexadecimal("", modifiers_.immediate);
      print_value(slot);
      const bool has_field = entry_.generation() > 9 || has(slot, OperandMod::forced_literal);
      if (modifiers_.immediate != 0 || has_field) hexadecimal(" offset:", modifiers_.immediate);
      return;
    }
    if (operand.kind == Kind::reg || (operand.kind != Kind::none && entry_.generation() < 12)) return print_value(slot);
    text_ += entry_.generation() == 9 ? "0" : "null";
  }

  void print_with_mods(unsigned slot) {
    const ModifierSet& set = entry_.modifiers();
    const bool is_listed = set.has(Suffix::neg) || set.has(Suffix::neg_lo);
    const bool negates = !is_listed && has(slot, OperandMod::neg);
    const bool is_absolute = !is_listed && has(slot, OperandMod::abs);
    const bool extends = has(slot, OperandMod::sext);
    // A minus sign before a constant would be part of the constant.
    const bool spells_neg = negates && !is_absolute && instruction_.operands[slot].kind != Kind::reg;
    if (negates) text_ += spells_neg ? "neg(" : "-";
    if (is_absolute) text_ += '|';
    if (extends) text_ += "sext(";
    print_value(slot);
    if (extends) text_ += ')';
    if (is_absolute) text_ += '|';
    if (spells_neg) text_ += ')';
  }

  void print_value(unsigned slot) {
    const Operand& operand = instruction_.operands[slot];
    switch (operand.kind) {
      case Kind::none: text_ += "off"; break;
      case Kind::symbol: text_ += symbol_; break;
      case Kind::constant: print_constant(slot); break;
      case Kind::reg:
        print_operand_register(operand);
        if (uses_halves_ && entry_.shape.is_half(slot) && operand.reg >= reg::v0)
          text_ += has(slot, OperandMod::op_sel) ? ".h" : ".l";
        break;
    }
  }

  /// Assembly gives a VGPR above 255 by its low bits; s_set_vgpr_msb has the rest.
  void print_operand_register(const Operand& operand) {
    if (bank_of(operand.reg) != Bank::vgpr || operand.reg < reg::v0 + 256)
      return print_register(operand.reg, operand.count, text_);
    print_register(reg::v0 + (operand.reg % 256), operand.count, text_);
    text_ += " /*";
    print_register(operand.reg, operand.count, text_);
    text_ += "*/";
  }

  void print_constant(unsigned slot) {
    const Operand& operand = instruction_.operands[slot];
    const ValueType type = constant_type(entry_, slot, operand.mods);
    const bool is_long = has(slot, OperandMod::long_literal);
    const bool is_forced = is_long || has(slot, OperandMod::forced_literal);
    const bool is_whole = entry_.field(slot) == Field::constant;
    const unsigned field =
        is_forced || is_whole || repeats_floats(entry_) ? code::none : inline_code(type, operand.value);
    if (field < code::first_float)
      return number("",
                    field <= code::most_positive ? int64_t{field} - code::zero : int64_t{code::most_positive} - field);
    if (field != code::none) {
      text_ += field == code::last_float && is_64_bit(type) ? "0.15915494309189532"
                                                            : float_names[field - code::first_float].view();
      return;
    }
    // LLVM takes modifiers on a double's literal only if it is written as a floating-point number.
    if (type == ValueType::f64 && !is_forced && has(slot, OperandMod::neg | OperandMod::abs) &&
        std::isfinite(std::bit_cast<double>(operand.value))) {
      return append_real(std::bit_cast<double>(operand.value), text_);
    }
    const uint32_t dword = literal_dword(type, operand.value);
    const bool is_signed = (entry_.signature.signed_slots >> slot & 1) != 0;
    const bool takes_64_bits = is_64_bit(type) && entry_.target.has(Feature::literal64) && !entry_.is_wide;
    const bool is_exact = literal_value(type, is_signed, dword) == operand.value;
    const bool spells_long =
        is_long || (takes_64_bits && (is_whole || (type == ValueType::f64 && !is_exact && operand.value >> 32 == 0)));
    const bool is_full = spells_long || (takes_64_bits && !is_forced && (!is_exact || type == ValueType::b64));
    // The high dword of a double may read as a small integer, and so as an inline constant.
    const bool spells_short =
        !is_full && !is_whole && (is_forced || (is_64_bit(type) && inline_code(type, dword) != code::none));
    if (spells_long || spells_short) text_ += spells_long ? "lit64(" : "lit(";
    append_hexadecimal(is_full ? operand.value : dword, text_);
    if (spells_long || spells_short) text_ += ')';
  }

  void print_list(Suffix suffix, const SlotList& list, OperandMod mod) {
    const bool usual = suffix == Suffix::op_sel_hi && usually_has_op_sel_hi(entry_);
    bool is_usual = suffix != Suffix::op_sel_hi || entry_.encoding.number < Encoding::scaled;
    for (unsigned index = 0; index < list.size; ++index) {
      is_usual = is_usual && (list.slots[index] == SlotList::no_slot || has(list.slots[index], mod) == usual);
    }
    if (is_usual) return;
    text_.append(" ").append(syntax_of(suffix).name.view()).append(":[");
    for (unsigned index = 0; index < list.size; ++index)
      text_.append(has(list.slots[index], mod) ? "1" : "0").append(index + 1 < list.size ? "," : "]");
  }

  void print_suffix(Suffix suffix, const ModifierSet& set, Word bits) {
    const SuffixSyntax& syntax = syntax_of(suffix);
    if (syntax.style == Style::list) return print_list(suffix, list_of(set, suffix), syntax.mod);
    const unsigned value = static_cast<unsigned>(bits >> syntax.place) & low_mask(syntax.width);
    if (value == 0) return;
    text_ += ' ';
    if (syntax.style == Style::scale) {
      text_ += value == 1 ? "mul:2" : value == 2 ? "mul:4" : "div:2";
      return;
    }
    text_ += syntax.name.view();
    if (syntax.style == Style::flag) return;
    const std::string_view word = value_name(syntax.style, value);
    if (!word.empty()) {
      text_.append(":").append(word);
    } else if (suffix == Suffix::bitop3 && value > 10) {
      hexadecimal(":", value);
    } else {
      number(":", value);
    }
  }

  void print_vector_modifiers() {
    const ModifierSet& set = is_dual(entry_.form) && instruction_.opcode == Opcode::v_bitop3_b32
                                 ? modifier_sets[entry_.shape.wide_modifiers]
                                 : entry_.modifiers();
    const Word bits = set.suffixes == 0 ? 0 : pack_modifiers(instruction_);
    if (bits != 0 || set.has(Suffix::op_sel_hi)) {
      for (uint32_t rest = set.suffixes; rest != 0; rest &= rest - 1)
        print_suffix(static_cast<Suffix>(std::countr_zero(rest)), set, bits);
    }
    if (entry_.form == Form::sdwa) print_sdwa();
    if (is_dpp(entry_.form)) print_dpp();
  }

  void print_sdwa() {
    const auto select = [&](std::string_view label, const Operand& operand) {
      text_.append(label).append(select_names[static_cast<unsigned>(operand.select)].view());
    };
    if (entry_.shape.has(Trait::dst_sel)) {
      select(" dst_sel:", instruction_.def(0));
      text_.append(" dst_unused:")
          .append(unused_names[has(Flag::unused_preserve) ? 2
                               : has(Flag::unused_sext)   ? 1
                                                          : 0]
                      .view());
    }
    select(" src0_sel:", instruction_.use(0));
    if (entry_.format != Format::vop1) select(" src1_sel:", instruction_.use(1));
  }

  void print_lanes(std::string_view label, unsigned count, unsigned width) {
    for (unsigned lane = 0; lane < count; ++lane)
      number(lane == 0 ? label : ",", static_cast<int64_t>(modifiers_.immediate >> (lane * width) & low_mask(width)));
    text_ += ']';
  }

  void print_dpp() {
    if (is_dpp8(entry_.form)) {
      print_lanes(" dpp8:[", 8, 3);
    } else {
      const auto control = static_cast<unsigned>(modifiers_.immediate);
      if (control < dpp::row_shl) print_lanes(" quad_perm:[", 4, 2);
      for (const DppSyntax& syntax : dpp_controls) {
        if (control < syntax.first || control > syntax.first + syntax.most - syntax.least ||
            !syntax.exists(entry_.target))
          continue;
        text_.append(" ").append(syntax.name.view());
        if (syntax.most != 0) number(":", control - syntax.first + syntax.least);
      }
      hexadecimal(" row_mask:", modifiers_.row_mask);
      hexadecimal(" bank_mask:", modifiers_.bank_mask);
      flag(Flag::bound_ctrl, " bound_ctrl:1");
    }
    flag(Flag::fetch_inactive, " fi:1");
  }

  void print_offset() {
    const int32_t offset = modifiers_.immediate;
    if (offset == 0 || entry_.format == Format::smem) return;
    if (entry_.signature.has(Quirk::two_offsets)) {
      if (offset % 256 != 0) number(" offset0:", offset % 256);
      if (offset / 256 != 0) number(" offset1:", offset / 256);
    } else if (entry_.signature.has(Quirk::swizzle)) {
      text_ += " offset:";
      print_swizzle(static_cast<uint16_t>(offset), text_);
    } else {
      number(" offset:", offset);
    }
  }

  void print_memory_modifiers() {
    if (entry_.format == Format::mtbuf && modifiers_.selector != default_buffer_format)
      number(" format:", modifiers_.selector);
    flag(Flag::idxen, " idxen");
    flag(Flag::offen, " offen");
    print_offset();
    flag(Flag::gds, " gds");
    flag(Flag::scale_offset, " scale_offset");
    const bool spells_lds =
        entry_.encoding.number >= Encoding::to_lds || instruction_.opcode == Opcode::buffer_store_lds_dword;
    const bool lds_first = entry_.row.has(Effect::from_lds);
    if (spells_lds && lds_first) text_ += " lds";
    const bool returns =
        entry_.row.has(Effect::atomic) && entry_.format != Format::ds && instruction_.operands[0].kind != Kind::none;
    print_cache_policy(entry_, modifiers_.cache | (returns ? cache::atomic_return : 0), text_);
    flag(Flag::non_volatile, " nv");
    if (spells_lds && !lds_first) text_ += " lds";
    flag(Flag::tfe, " tfe");
  }

  const Entry entry_;
  const Instruction& instruction_;
  const Modifiers& modifiers_;
  std::string& text_;
  std::string_view symbol_;
  bool is_first_ = true;
  bool uses_halves_ = false;
};

}  // namespace

void print(const Target& target, const Instruction& instruction, std::string& text, std::string_view symbol) {
  if (is_image(instruction.opcode)) return print_image(target, instruction, text);
  if (is_graphics(row(instruction.opcode).format)) return print_graphics(target, instruction, text);
  Printer(target, instruction, text, symbol).print();
}

void print_dual(const Target& target, const Instruction& x, const Instruction& y, std::string& text,
                std::string_view symbol) {
  const bool selects = x.opcode == Opcode::v_cndmask_b32 || y.opcode == Opcode::v_cndmask_b32;
  Encoder encoder(target);
  const bool spells_mask = selects && !encoder.add_pair(x, y) && encoder.dwords() == 3;
  Printer(target, x, text, symbol).print(spells_mask);
  text += " :: ";
  Printer(target, y, text, symbol).print(spells_mask);
}

void print_register(Reg first, unsigned count, std::string& text) {
  for (const RegisterName& special : register_names) {
    if (first >= reg::v0 || first < reg::vcc) break;
    if (special.reg != first || (special.count != 0 && special.count != count)) continue;
    text += special.name.view();
    return;
  }
  const bool is_ttmp = first >= reg::ttmp0 && first < reg::m0;
  const Bank bank = bank_of(first);
  text += is_ttmp ? "ttmp" : bank == Bank::sgpr ? "s" : bank == Bank::vgpr ? "v" : "a";
  const unsigned number = first - (is_ttmp              ? reg::ttmp0
                                   : bank == Bank::sgpr ? reg::s0
                                   : bank == Bank::vgpr ? reg::v0
                                                        : reg::a0);
  if (count <= 1) return append_decimal(number, text);
  text += '[';
  append_decimal(number, text);
  text += ':';
  append_decimal(number + count - 1, text);
  text += ']';
}

std::string_view mnemonic(const Target& target, Opcode opcode) {
  const uint16_t spelling = Entry(target, opcode, Form::native).encoding.mnemonic;
  return spelling == 0 ? name(opcode) : text_at(spelling);
}

}  // namespace comber::isa

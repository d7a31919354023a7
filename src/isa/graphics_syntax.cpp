// The text of exports, interpolation and parameter loads.
#include <algorithm>
#include <array>
#include <charconv>

#include "isa/graphics_codec.h"
#include "isa/parse_operand.h"
#include "isa/printer.h"
#include "isa/scanner.h"
#include "isa/syntax.h"
#include "support/error.h"

namespace comber::isa {
namespace {

using Kind = Operand::Kind;

struct FlagName {
  Name name;
  ExportFlag flag;
};
constexpr std::array<FlagName, 4> export_flag_names{{{"done", ExportFlag::done},
                                                     {"compr", ExportFlag::compressed},
                                                     {"vm", ExportFlag::valid_mask},
                                                     {"row_en", ExportFlag::row}}};
constexpr std::array<Name, 3> parameter_names{"p10", "p20", "p0"};
constexpr std::array<Name, 4> omod_names{"", " mul:2", " mul:4", " div:2"};
constexpr std::string_view channel_letters = "xyzw";

/// How many operands come before the attribute; zero if there is none.
unsigned attribute_position(const Entry& entry) {
  return entry.format == Format::vintrp ? 2 : entry.opcode == Opcode::lds_param_load ? 1 : 0;
}

/// Only gfx11's assembly names half registers by default.
void print_operand(const Entry& entry, const Operand& operand, unsigned slot, std::string& text) {
  if (operand.kind == Kind::none) return void(text += "off");
  if (operand.kind == Kind::constant) return void(text += parameter_names[operand.value % 3].view());
  const bool is_absolute = has_any(operand.mods, OperandMod::abs);
  if (has_any(operand.mods, OperandMod::neg)) text += '-';
  if (is_absolute) text += '|';
  print_register(operand.reg, 1, text);
  if (is_absolute) text += '|';
  if (entry.generation() == 11 && (half_slots(entry.row) >> slot & 1) != 0)
    text += has_any(operand.mods, OperandMod::op_sel) ? ".h" : ".l";
}

void print_modifiers(const Entry& entry, const Instruction& instruction, std::string& text) {
  const Modifiers& modifiers = instruction.modifiers;
  if (entry.format == Format::exp) {
    for (const auto& [name, flag] : export_flag_names) {
      if (has_any(export_flags(modifiers), flag)) text.append(" ").append(name.view());
    }
    return;
  }
  if (Attribute::of(modifiers).high) text += " high";
  if (has_any(modifiers.flags, Flag::clamp)) text += " clamp";
  text += omod_names[modifiers.omod % 4].view();
  unsigned high = 0;
  for (unsigned slot = 0; slot < entry.slot_count(); ++slot)
    high |= has_any(instruction.operands[slot].mods, OperandMod::op_sel) ? 1U << slot : 0;
  if ((entry.generation() == 11 ? high & ~half_slots(entry.row) : high) != 0)
    text += fmt::format(" op_sel:[{},{},{},{}]", high >> 1 & 1, high >> 2 & 1, high >> 3 & 1, high & 1);
  if (entry.format == Format::vintrp) return;
  text += entry.format == Format::vinterp ? " wait_exp:" : entry.generation() == 11 ? " wait_vdst:" : " wait_va_vdst:";
  append_decimal(modifiers.selector, text);
  if (entry.format == Format::ldsdir && entry.generation() >= 12)
    text += modifiers.abid != 0 ? " wait_vm_vsrc:1" : " wait_vm_vsrc:0";
}

class GraphicsParser {
 public:
  GraphicsParser(const Entry& entry, Scanner& scanner)
      : entry_(entry), scanner_(scanner), result_{entry.opcode, entry.form, entry.row.def_count, entry.row.use_count} {}

  Instruction parse() {
    for (unsigned slot = 0; slot < entry_.slot_count() && entry_.field(slot) != Field::tied; ++slot) {
      read_operand(slot);
      scanner_.take(',');
      if (slot + 1 == attribute_position(entry_)) read_attribute();
    }
    while (!scanner_.at_end()) read_modifier();
    copy_tied_operands(entry_, result_);
    return result_;
  }

 private:
  void read_operand(unsigned slot) {
    if (entry_.row.slots[slot].type != ValueType::field) {
      result_.operands[slot] = parse_operand(scanner_).operand;
      return;
    }
    const size_t start = scanner_.position();
    const std::string_view word = scanner_.word();
    const bool is_export = entry_.format == Format::exp;
    for (unsigned number = 0; number < (is_export ? export_target::end : parameter_names.size()); ++number) {
      const std::string name =
          is_export ? export_target_name(entry_.target, number) : std::string(parameter_names[number].view());
      if (word.empty() || !same_word(word, name)) continue;
      result_.operands[slot] = {.kind = Kind::constant, .count = 1, .value = number};
      return;
    }
    scanner_.fail_at(start, is_export
                                ? fmt::format("'{}' is no export target of {}", word, entry_.target.processor->name)
                                : "expected p0, p10 or p20");
  }

  void read_attribute() {
    constexpr std::string_view prefix = "attr";
    const size_t start = scanner_.position();
    const std::string_view word = scanner_.word();
    Attribute attribute;
    const bool has_shape = word.starts_with(prefix) && word.size() > prefix.size() + 2 && word.end()[-2] == '.';
    if (!has_shape ||
        std::from_chars(word.begin() + prefix.size(), word.end(), attribute.number).ptr != word.end() - 2 ||
        channel_letters.find(word.back()) == std::string_view::npos || attribute.number >= Attribute::count)
      scanner_.fail_at(start, "expected an attribute, from attr0.x to attr32.w");
    attribute.channel = channel_letters.find(word.back());
    result_.modifiers.immediate = attribute.immediate();
    scanner_.take(',');
  }

  uint8_t value_of(std::string_view name, int64_t least, int64_t most) {
    scanner_.expect(':');
    return static_cast<uint8_t>(scanner_.integer(name, least, most));
  }

  void read_op_sel() {
    scanner_.expect(':');
    scanner_.expect('[');
    for (const unsigned slot : {1U, 2U, 3U, 0U}) {
      if (scanner_.integer("op_sel", 0, 1) != 0) result_.operands[slot].mods |= OperandMod::op_sel;
      if (!scanner_.take(',')) break;
    }
    scanner_.expect(']');
  }

  void read_modifier() {
    Modifiers& modifiers = result_.modifiers;
    const size_t start = scanner_.position();
    const std::string_view name = scanner_.word();
    const auto is = [&](std::string_view word, Format format) {
      return entry_.format == format && same_word(name, word);
    };
    const auto* flag = std::ranges::find_if(export_flag_names,
                                            [&](const FlagName& each) { return is(each.name.view(), Format::exp); });
    if (flag != export_flag_names.end()) {
      modifiers.immediate |= to_bits(flag->flag);
    } else if (same_word(name, "clamp")) {
      modifiers.flags |= Flag::clamp;
    } else if (is("high", Format::vintrp)) {
      modifiers.immediate |= Attribute{.high = true}.immediate();
    } else if (is("mul", Format::vintrp)) {
      modifiers.omod = value_of(name, 1, 4) / 2;
    } else if (is("div", Format::vintrp)) {
      modifiers.omod = value_of(name, 1, 2) == 2 ? 3 : 0;
    } else if (is("op_sel", Format::vinterp)) {
      read_op_sel();
    } else if (is("wait_exp", Format::vinterp)) {
      modifiers.selector = value_of(name, 0, no_export_wait);
    } else if (is(entry_.generation() == 11 ? "wait_vdst" : "wait_va_vdst", Format::ldsdir)) {
      modifiers.selector = value_of(name, 0, no_valu_wait);
    } else if (is("wait_vm_vsrc", Format::ldsdir)) {
      modifiers.abid = value_of(name, 0, 1);
    } else {
      scanner_.fail_at(
          start, fmt::format("'{}' is no modifier of this instruction on {}", name, entry_.target.processor->name));
    }
  }

  const Entry& entry_;
  Scanner& scanner_;
  Instruction result_;
};

}  // namespace

std::string export_target_name(const Target& target, unsigned number) {
  using namespace export_target;
  const unsigned generation = target.processor->generation;
  if (number < mrtz) return fmt::format("mrt{}", number);
  if (number == mrtz) return "mrtz";
  if (number == null && generation < 11) return "null";
  if (number - pos0 < (generation >= 10 ? 5 : 4)) return fmt::format("pos{}", number - pos0);
  if (number == prim && generation >= 10) return "prim";
  if (number - dual_source0 < 2 && generation >= 11) return fmt::format("dual_src_blend{}", number - dual_source0);
  return number >= param0 && number < end && generation < 11 ? fmt::format("param{}", number - param0) : "";
}

void print_graphics(const Target& target, const Instruction& instruction, std::string& text) {
  const Entry entry(target, instruction.opcode, instruction.form);
  text += mnemonic(target, instruction.opcode);
  if (entry.shape.has(Trait::e32_suffix)) text += entry.is_wide ? "_e64" : "_e32";
  const unsigned first = entry.format == Format::exp ? 1 : 0;
  if (first != 0) text.append(" ").append(export_target_name(target, instruction.use(0).value));
  for (unsigned slot = first; slot < entry.slot_count() && entry.field(slot) != Field::tied; ++slot) {
    text += slot == first ? " " : ", ";
    print_operand(entry, instruction.operands[slot], slot, text);
    if (slot + 1 != attribute_position(entry)) continue;
    const Attribute attribute = Attribute::of(instruction.modifiers);
    text += ", attr";
    append_decimal(attribute.number, text);
    text.append(".").push_back(channel_letters[attribute.channel]);
  }
  print_modifiers(entry, instruction, text);
}

Instruction parse_graphics(const Target& target, Opcode opcode, bool wide, Scanner& scanner) {
  const size_t start = scanner.position();
  const bool may_widen = has_form(target, opcode, Form::e64);
  Instruction instruction =
      GraphicsParser(Entry(target, opcode, wide && may_widen ? Form::e64 : Form::native), scanner).parse();
  if (may_widen && encode_graphics(target, instruction).problem) instruction.form = Form::e64;
  if (const Problem problem = encode_graphics(target, instruction).problem)
    scanner.fail_at(start, describe(target, instruction, problem));
  return instruction;
}

}  // namespace comber::isa

#include "isa/parser.h"

#include <algorithm>
#include <span>

#include "isa/constants.h"
#include "isa/encoder.h"
#include "isa/graphics_codec.h"
#include "isa/image.h"
#include "isa/image_codec.h"
#include "isa/parse_operand.h"
#include "isa/syntax.h"
#include "support/bits.h"
#include "support/error.h"

namespace comber::isa {
namespace {

using Kind = Operand::Kind;

/// What a mnemonic's suffix, or a modifier, says about the form.
enum class Width : uint8_t { any, narrow, wide };
enum class Extension : uint8_t { none, sdwa, dpp, dpp8 };

struct FlagName {
  Name name;
  Flag flag;
};
constexpr std::array<FlagName, 6> memory_flags{{{"offen", Flag::offen},
                                                {"idxen", Flag::idxen},
                                                {"gds", Flag::gds},
                                                {"tfe", Flag::tfe},
                                                {"scale_offset", Flag::scale_offset},
                                                {"nv", Flag::non_volatile}}};

bool remove_suffix(std::string_view& text, std::string_view suffix) {
  if (!text.ends_with(suffix)) return false;
  text.remove_suffix(suffix.size());
  return true;
}

/// Older spellings of matrix instructions run the shape and the type together, as in v_mfma_i32_32x32x16i8.
Opcode find_matrix_alias(const Target& target, std::string_view mnemonic) {
  const size_t shape = mnemonic.find('x');
  const size_t type = mnemonic.find_first_not_of("0123456789x", shape);
  if (!mnemonic.starts_with("v_") || mnemonic.find("mfma") == std::string_view::npos || type == std::string_view::npos)
    return Opcode::invalid;
  const size_t split = mnemonic.substr(type).starts_with("f32") && mnemonic[type - 1] == 'x' ? type - 1 : type;
  for (const std::string_view joint : {"_", "_2b_", "_4b_", "_16b_"}) {
    const Opcode opcode =
        find_spelling(fmt::format("{}{}{}", mnemonic.substr(0, split), joint, mnemonic.substr(split)));
    if (target.supports(opcode)) return opcode;
  }
  return Opcode::invalid;
}

/// Where one instruction does signed and unsigned dot products, LLVM takes the name of the older, signed one for it.
Opcode find_dot_alias(const Target& target, std::string_view mnemonic) {
  const Opcode opcode = mnemonic == "v_dot4_i32_i8"   ? find_spelling("v_dot4_i32_iu8")
                        : mnemonic == "v_dot8_i32_i4" ? find_spelling("v_dot8_i32_iu4")
                                                      : Opcode::invalid;
  return opcode != Opcode::invalid && target.supports(opcode) ? opcode : Opcode::invalid;
}

/// One instruction, or half of a pair, as it is written. It becomes an `Instruction` once a form is chosen.
class Statement {
 public:
  Statement(const Target& target, Scanner& scanner) : target_(target), scanner_(scanner), start_(scanner.position()) {
    read_mnemonic();
    if (is_graphics(row(opcode_).format)) return;
    while (!is_image(opcode_) && !scanner_.at_end() && scanner_.peek() != ':') {
      if (!read_modifier()) read_operand();
      scanner_.take(',');
    }
  }

  [[nodiscard]] bool is_half_of_pair() const { return is_dual_; }
  [[nodiscard]] std::string_view symbol() const { return symbol_; }

  /// The first form that can hold it.
  Instruction choose_form() {
    if (is_image(opcode_)) return parse_image(target_, opcode_, scanner_, start_);
    if (is_graphics(row(opcode_).format) && extension_ == Extension::none)
      return parse_graphics(target_, opcode_, width_ == Width::wide, scanner_);
    const bool is_dpp8 = extension_ == Extension::dpp8;
    std::array<Form, 2> forms{Form::native, Form::e64};
    if (extension_ == Extension::sdwa) forms = {Form::sdwa, Form::sdwa};
    if (extension_ >= Extension::dpp)
      forms = {is_dpp8 ? Form::dpp8 : Form::dpp, is_dpp8 ? Form::e64_dpp8 : Form::e64_dpp};
    if (extension_ == Extension::dpp && !has_dpp_control_)
      scanner_.fail_here("expected a DPP control, such as row_shl:1");
    Instruction instruction;
    Problem problem{"this chip lacks that form of the instruction"};
    instruction.opcode = opcode_;
    for (const Form form : forms) {
      const Entry entry(target_, opcode_, form);
      const bool is_unwanted = width_ == (entry.is_wide ? Width::narrow : Width::wide) && is_vector(entry.format) &&
                               (entry.is_wide || entry.shape.has(Form::e64));
      if (!entry.exists() || is_unwanted) continue;
      instruction = build(entry);
      problem = unplaced_list_ ? Problem{"it has a modifier that this form lacks"} : Encoder(target_).add(instruction);
      if (!problem) return instruction;
    }
    fail(instruction, problem);
  }

  Instruction build(const Entry& entry) {
    Instruction instruction{opcode_, entry.form, entry.row.def_count, entry.row.use_count, modifiers_};
    bind_operands(entry, instruction);
    if (is_vector(entry.format)) add_vector_modifiers(entry, instruction);
    if (is_memory(entry.format)) settle_memory_operands(entry, instruction);
    for (unsigned slot = 0; slot < entry.slot_count(); ++slot) {
      Operand& operand = instruction.operands[slot];
      if (bound_[slot] != nullptr && operand.kind >= Kind::constant)
        settle_constant(entry, slot, *bound_[slot], scanner_, operand);
      if (operand.kind == Kind::reg && operand.count == 0) operand.count = entry.dwords(slot, instruction);
    }
    copy_tied_operands(entry, instruction);
    return instruction;
  }

  Instruction build_half(Form form) { return build(Entry(target_, opcode_, form)); }

  [[noreturn]] void fail(const Instruction& instruction, Problem problem) const {
    const Written* written = problem.slot == Problem::whole ? nullptr : bound_[problem.slot];
    scanner_.fail_at(written == nullptr ? start_ : written->position, describe(target_, instruction, problem));
  }

 private:
  /// The items of a modifier such as `op_sel:[0,1]`.
  struct List {
    uint8_t size = 0;
    uint8_t bits = 0;
  };

  [[nodiscard]] Entry native() const { return {target_, opcode_, Form::native}; }

  void read_mnemonic() {
    const std::string_view written = scanner_.word();
    if (written.empty()) scanner_.fail_here("expected an instruction");
    std::array<char, 64> letters{};
    const size_t size = std::min(written.size(), letters.size());
    std::transform(written.begin(), written.begin() + size, letters.begin(),
                   [](char c) { return c >= 'A' && c <= 'Z' ? c | 0x20 : c; });
    std::string_view mnemonic(letters.data(), size);
    if (remove_suffix(mnemonic, "_sdwa")) extension_ = Extension::sdwa;
    if (remove_suffix(mnemonic, "_dpp")) extension_ = Extension::dpp;
    if (remove_suffix(mnemonic, "_e32")) width_ = Width::narrow;
    if (remove_suffix(mnemonic, "_e64")) width_ = Width::wide;
    is_dual_ = mnemonic.starts_with("v_dual_");
    opcode_ = find_spelling(mnemonic);
    if (opcode_ == Opcode::invalid) opcode_ = find_spelling(std::string(mnemonic) + "_b32");  // v_accvgpr_read
    if (opcode_ == Opcode::v_interp_p2_f32 && !target_.supports(opcode_)) opcode_ = Opcode::v_interp_p2_inreg_f32;
    if (opcode_ != Opcode::invalid && (is_dual_ || target_.supports(opcode_))) return;
    const Opcode elsewhere = opcode_;
    opcode_ = find_matrix_alias(target_, mnemonic);
    if (opcode_ == Opcode::invalid) opcode_ = find_dot_alias(target_, mnemonic);
    if (opcode_ != Opcode::invalid) return;
    if (elsewhere != Opcode::invalid)
      scanner_.fail_at(start_, fmt::format("{} has no instruction '{}'", target_.processor->name, written));
    scanner_.fail_at(start_, fmt::format("unknown instruction '{}'", written));
  }

  void read_operand() {
    if (count_ == written_.size()) scanner_.fail_here("too many operands");
    const Entry entry = native();
    Written& written = written_[count_];
    written.position = scanner_.position();
    if (const std::optional<uint16_t> value = parse_immediate(target_, entry.signature.notation, scanner_)) {
      written.operand = {.kind = Kind::constant, .value = *value};
    } else {
      const bool is_target = entry.signature.notation == Notation::branch && count_ + 1 == entry.signature.spelt_count;
      written = is_target ? parse_number(scanner_) : parse_operand(scanner_);
    }
    const Operand& operand = written.operand;
    if (operand.kind == Kind::reg && bank_of(operand.reg) == Bank::vgpr && operand.reg >= reg::v0 + 256) {
      scanner_.fail_at(written.position, "assembly names no VGPR above v255");
    }
    if (has_any(operand.mods, OperandMod::sext) && extension_ == Extension::none) extension_ = Extension::sdwa;
    if (operand.kind == Kind::symbol) {
      if (!symbol_.empty() && symbol_ != written.symbol)
        scanner_.fail_at(written.position, "an instruction can have only one symbolic operand");
      symbol_ = written.symbol;
    }
    ++count_;
  }

  bool read_modifier() {
    const Format format = row(opcode_).format;
    if (!is_vector(format) && !is_memory(format)) return false;
    const size_t start = scanner_.position();
    const std::string_view name = scanner_.word();
    const bool could_be_modifier = name.size() > 1 && (name[1] < '0' || name[1] > '9');
    if (could_be_modifier &&
        (is_memory(format) ? read_memory_modifier(name) : read_suffix(name) || read_sdwa(name) || read_dpp(name)))
      return true;
    if (could_be_modifier && !scanner_.take("::") &&
        (scanner_.peek() == ':' ||
         (count_ >= native().signature.spelt_count && !native().signature.has(Quirk::prefetch)))) {
      scanner_.fail_at(start,
                       fmt::format("'{}' is no modifier of this instruction on {}", name, target_.processor->name));
    }
    scanner_.rewind(start);
    return false;
  }

  int64_t value_of(std::string_view name, int64_t least, int64_t most) {
    scanner_.expect(':');
    return scanner_.integer(name, least, most);
  }

  bool read_memory_modifier(std::string_view name) {
    const Entry entry = native();
    const bool has_two = entry.signature.has(Quirk::two_offsets);
    if (same_word(name, "offset") && !has_two) {
      scanner_.expect(':');
      const bool is_swizzle = entry.signature.has(Quirk::swizzle) && scanner_.take_call("swizzle");
      modifiers_.immediate = is_swizzle ? parse_swizzle(scanner_) : scanner_.integer("an offset", INT32_MIN, INT32_MAX);
      has_offset_ = true;
    } else if (has_two && (same_word(name, "offset0") || same_word(name, "offset1"))) {
      modifiers_.immediate |= static_cast<int32_t>(value_of(name, 0, 255)) << (name.ends_with('1') ? 8 : 0);
    } else if (entry.format == Format::mtbuf && same_word(name, "format")) {
      scanner_.expect(':');
      format_ = parse_buffer_format(target_, scanner_);
    } else if (entry.format == Format::mtbuf && entry.generation() == 9 &&
               (same_word(name, "dfmt") || same_word(name, "nfmt"))) {
      format_ = same_word(name, "dfmt") ? (format_ & 0x70) | value_of(name, 0, 15)
                                        : (format_ & 15) | value_of(name, 0, 7) << 4;
    } else if (same_word(name, "lds")) {
      load_to_lds();
    } else {
      const auto* found =
          std::ranges::find_if(memory_flags, [&](const FlagName& f) { return same_word(name, f.name.view()); });
      if (found == memory_flags.end()) return parse_cache_policy(entry, name, scanner_, modifiers_.cache);
      modifiers_.flags |= found->flag;
    }
    return true;
  }

  void load_to_lds() {
    if (row(opcode_).has(Effect::to_lds | Effect::from_lds)) return;
    std::string other(name(opcode_));
    if (const size_t at = other.find("_load_"); at != std::string::npos) other.replace(at, 6, "_load_lds_");
    opcode_ = find_spelling(other);
    if (!target_.supports(opcode_) || !row(opcode_).has(Effect::to_lds))
      scanner_.fail_at(start_, "this instruction cannot load to LDS on this chip");
  }

  /// Reads `:[a, b, ...]`, and packs the items from the lowest bit up.
  uint32_t read_items(std::string_view name, unsigned width, unsigned least, unsigned most, uint8_t& count) {
    scanner_.expect(':');
    scanner_.expect('[');
    uint32_t bits = 0;
    count = 0;
    do {
      bits |= scanner_.integer(name, 0, static_cast<int64_t>(low_mask(width))) << (count++ * width);
    } while (count < most && scanner_.take(','));
    if (count < least) scanner_.expect(',');
    scanner_.expect(']');
    return bits;
  }

  unsigned read_suffix_value(const SuffixSyntax& syntax, std::string_view name) {
    if (syntax.style == Style::flag) return 1;
    scanner_.expect(':');
    if (syntax.style == Style::scale) {
      const size_t start = scanner_.position();
      const int64_t factor = scanner_.integer(name, 1, same_word(name, "div") ? 2 : 4);
      if (factor == 3) scanner_.fail_at(start, "mul must be 1, 2 or 4");
      return factor == 2 && same_word(name, "div") ? 3 : factor / 2;
    }
    for (unsigned value = 0; !value_name(syntax.style, value).empty(); ++value) {
      if (!same_word(scanner_.peek_word(), value_name(syntax.style, value))) continue;
      scanner_.word();
      return value;
    }
    return scanner_.integer(name, 0, static_cast<int64_t>(low_mask(syntax.width)));
  }

  bool read_suffix(std::string_view name) {
    const auto* found = std::ranges::find_if(suffix_syntax, [&](const SuffixSyntax& syntax) {
      return same_word(name, syntax.name.view()) || (syntax.style == Style::scale && same_word(name, "div"));
    });
    if (found == suffix_syntax.end() || (found->style != Style::flag && scanner_.peek() != ':')) return false;
    const Suffix suffix{static_cast<uint8_t>(found - suffix_syntax.begin())};
    if (found->style == Style::list) {
      List& list = lists_[static_cast<unsigned>(suffix)];
      list.bits = read_items(name, 1, 1, 4, list.size);
      return true;
    }
    unsigned value = read_suffix_value(*found, name);
    // For DPP, `bound_ctrl:0` is the old way to set the bit.
    if (suffix == Suffix::bound_ctrl && !modifier_sets[native().shape.wide_modifiers].has(suffix) &&
        target_.processor->generation < 11)
      value = 1;
    knobs_ |= Word{value} << found->place;
    return true;
  }

  unsigned read_choice(std::string_view name, std::span<const Name> choices) {
    scanner_.expect(':');
    const size_t start = scanner_.position();
    const std::string_view word = scanner_.word();
    const auto found =
        std::ranges::find_if(choices, [&](const Name& choice) { return same_word(word, choice.view()); });
    if (found == choices.end())
      scanner_.fail_at(start, fmt::format("expected a value of {}, such as {}", name, choices[1].view()));
    extension_ = Extension::sdwa;
    return found - choices.begin();
  }

  bool read_sdwa(std::string_view name) {
    constexpr std::array<Name, 3> names{"dst_sel", "src0_sel", "src1_sel"};
    for (unsigned index = 0; index < names.size(); ++index) {
      if (!same_word(name, names[index].view())) continue;
      selects_[index] = static_cast<Select>(read_choice(name, select_names));
      return true;
    }
    if (!same_word(name, "dst_unused")) return false;
    unused_ = read_choice(name, unused_names);
    return true;
  }

  bool read_dpp_control(std::string_view name) {
    uint8_t count = 0;
    if (same_word(name, "dpp8") || same_word(name, "quad_perm")) {
      const unsigned lanes = same_word(name, "dpp8") ? 8 : 4;
      modifiers_.immediate = static_cast<int32_t>(read_items(name, lanes == 8 ? 3 : 2, lanes, lanes, count));
      return true;
    }
    std::optional<int64_t> value;
    for (const DppSyntax& syntax : dpp_controls) {
      if (!same_word(name, syntax.name.view()) || !syntax.exists(target_)) continue;
      if (!value) value = syntax.most == 0 ? 0 : value_of(name, 0, 31);
      if (*value < syntax.least || *value > syntax.most) continue;
      modifiers_.immediate = static_cast<int32_t>(syntax.first + *value - syntax.least);
      return true;
    }
    if (value) scanner_.fail_here(fmt::format("{} cannot be {}", name, *value));
    return false;
  }

  bool read_dpp(std::string_view name) {
    if (same_word(name, "row_mask") || same_word(name, "bank_mask")) {
      dpp_masks_[same_word(name, "row_mask") ? 0 : 1] = value_of(name, 0, 15);
      extension_ = std::max(extension_, Extension::dpp);
      return true;
    }
    if (!read_dpp_control(name)) return false;
    extension_ = same_word(name, "dpp8") ? Extension::dpp8 : Extension::dpp;
    has_dpp_control_ = true;
    return true;
  }

  /// The slots that the written operands fill, one bit each. Assembly may leave out several kinds.
  [[nodiscard]] unsigned spelt_slots(const Entry& entry) const {
    unsigned slots = 0;
    unsigned masks = 0;
    const Operand& last = written_[count_ == 0 ? 0 : count_ - 1].operand;
    for (unsigned index = 0; index < entry.signature.spelt_count; ++index) {
      const unsigned slot = entry.signature.order[index];
      const Field field = entry.field(slot);
      if (entry.shape.accepts[slot] == Accepts::absent) continue;
      if (entry.format == Format::flat && field == Field::base && last.reg >= reg::v0) continue;
      if (is_dual_ && opcode_ == Opcode::v_bitop3_b32 && field == Field::src2) continue;
      if (entry.format == Format::other && index >= std::max(count_, 2U)) continue;
      if (entry.format == Format::smem && field == Field::soffset && count_ + 1 == entry.signature.spelt_count)
        continue;
      slots |= 1U << slot;
      if (entry.row.slots[slot].type == ValueType::lane_mask && !entry.is_wide) masks |= 1U << slot;
    }
    const auto fills = [&](unsigned some) { return static_cast<unsigned>(std::popcount(some)) == count_; };
    if (fills(slots & ~masks)) return slots & ~masks;
    if (is_flat(entry.format) && entry.row.has(Effect::atomic) && fills(slots & ~1U)) return slots & ~1U;
    return slots;
  }

  /// Moves an operand that is no slot of the instruction out of the list.
  void drop_operand(unsigned index) {
    std::copy(written_.begin() + index + 1, written_.end(), written_.begin() + index);
    --count_;
  }

  [[nodiscard]] int32_t offset_in(const Written& written) const {
    const auto value = static_cast<int64_t>(written.operand.value);
    if (written.operand.kind != Kind::constant || written.real || !fits_signed(value, 32))
      scanner_.fail_at(written.position, "expected a constant offset");
    return static_cast<int32_t>(value);
  }

  void bind_operands(const Entry& entry, Instruction& instruction) {
    if (entry.signature.has(Quirk::prefetch) && count_ == entry.signature.spelt_count + 1U) {
      instruction.modifiers.immediate = modifiers_.immediate = offset_in(written_[count_ - 3]);
      drop_operand(count_ - 3);
    }
    if (opcode_ == Opcode::s_endpgm && count_ == 1 && offset_in(written_[0]) == 0) drop_operand(0);
    const unsigned slots = spelt_slots(entry);
    if (const unsigned wanted = std::popcount(slots); wanted != count_) {
      scanner_.fail_at(count_ > wanted ? written_[wanted].position : start_,
                       fmt::format("expected {} operands, not {}", wanted, count_));
    }
    bound_ = {};
    unsigned next = 0;
    for (unsigned index = 0; index < entry.signature.spelt_count; ++index) {
      const unsigned slot = entry.signature.order[index];
      Operand& operand = instruction.operands[slot];
      if ((slots >> slot & 1) != 0) {
        bound_[slot] = &written_[next++];
        operand = bound_[slot]->operand;
        if (bound_[slot]->names_half && !entry.shape.is_half(slot))
          scanner_.fail_at(bound_[slot]->position, "this operand is no half register");
      } else if (entry.row.slots[slot].type == ValueType::lane_mask && entry.shape.accepts[slot] != Accepts::absent) {
        operand = {.kind = Kind::reg, .reg = reg::vcc};
      } else if (is_dual_) {
        operand = {.kind = Kind::constant, .count = 1};
      }
    }
  }

  void add_list(const Entry& entry, Suffix suffix, Instruction& instruction) {
    const ModifierSet& set = entry.modifiers();
    List list = lists_[static_cast<unsigned>(suffix)];
    if (!set.has(suffix)) {
      unplaced_list_ =
          unplaced_list_ || (list.size != 0 && (!entry.is_wide || (list.bits != 0 && suffix != Suffix::op_sel_hi)));
      return;
    }
    if (list.size == 0 && suffix == Suffix::op_sel_hi && usually_has_op_sel_hi(entry)) list.bits = 0xf;
    const SlotList& slots = list_of(set, suffix);
    for (unsigned index = 0; index < slots.slots.size(); ++index) {
      if ((list.bits >> index & 1) == 0) continue;
      if (index < slots.size && slots.slots[index] != SlotList::no_slot) {
        instruction.operands[slots.slots[index]].mods |= syntax_of(suffix).mod;
      } else if (suffix != Suffix::op_sel_hi) {
        unplaced_list_ = true;
      }
    }
  }

  void add_vector_modifiers(const Entry& entry, Instruction& instruction) {
    unplaced_list_ = false;
    for (const Suffix suffix : {Suffix::op_sel, Suffix::op_sel_hi, Suffix::neg, Suffix::neg_lo, Suffix::neg_hi})
      add_list(entry, suffix, instruction);
    unpack_modifiers(knobs_, instruction);
    add_implied_op_sel_hi(entry, instruction);
    Modifiers& modifiers = instruction.modifiers;
    if (is_dpp16(entry.form)) {
      modifiers.row_mask = dpp_masks_[0];
      modifiers.bank_mask = dpp_masks_[1];
    }
    if (entry.form != Form::sdwa) return;
    instruction.operands[0].select = selects_[0];
    for (unsigned index = 0; index < 2 && index < entry.row.use_count; ++index)
      instruction.operands[entry.row.def_count + index].select = selects_[index + 1];
    if (entry.shape.has(Trait::dst_sel) && unused_ != 0)
      modifiers.flags |= unused_ == 1 ? Flag::unused_sext : Flag::unused_preserve;
  }

  void settle_memory_operands(const Entry& entry, Instruction& instruction) {
    Modifiers& modifiers = instruction.modifiers;
    if (entry.format == Format::mtbuf) modifiers.selector = format_;
    for (unsigned slot = 0; slot < entry.slot_count(); ++slot) {
      Operand& operand = instruction.operands[slot];
      const bool is_scalar_offset = entry.format == Format::smem && entry.field(slot) == Field::soffset;
      if (is_scalar_offset && operand.kind >= Kind::constant) {
        modifiers.immediate = offset_in(*bound_[slot]);
        operand = {};
      }
      const bool is_null = operand.kind == Kind::reg && operand.reg == reg::null && target_.has(Feature::null_register);
      if (is_null && has_any(entry.shape.accepts[slot], Accepts::absent) && !is_buffer(entry.format) &&
          entry.field(slot) != Field::dst)
        operand = {};
      if (is_scalar_offset && operand.kind == Kind::reg && has_offset_ && modifiers.immediate == 0 &&
          entry.generation() == 9) {
        operand.mods |= OperandMod::forced_literal;
      }
    }
    if (!entry.row.has(Effect::atomic) || entry.format == Format::ds) return;
    Operand& result = instruction.operands[0];
    if (entry.row.has(Effect::tied_result) && (modifiers.cache & cache::atomic_return) != 0) {
      result = instruction.operands[entry.slot_count() - 1];
      result.count = entry.usual_dwords(0);
    }
    if (result.kind != Kind::none && (modifiers.cache & cache::atomic_return) == 0) {
      scanner_.fail_at(start_,
                       "an atomic with a result needs the cache bit that asks for it: glc, sc0 or th:TH_ATOMIC_RETURN");
    }
  }

  const Target& target_;
  Scanner& scanner_;
  size_t start_;
  Opcode opcode_ = Opcode::invalid;
  Width width_ = Width::any;
  Extension extension_ = Extension::none;
  bool is_dual_ = false;
  bool has_offset_ = false;
  bool has_dpp_control_ = false;
  bool unplaced_list_ = false;  ///< The last form that was built has no place for an item of a list.
  std::array<Written, Instruction::max_slots> written_;
  std::array<const Written*, Instruction::max_slots> bound_{};  ///< By slot.
  unsigned count_ = 0;
  std::string_view symbol_;
  Modifiers modifiers_;
  Word knobs_ = 0;
  std::array<List, suffix_count> lists_{};
  std::array<Select, 3> selects_{};
  unsigned unused_ = 2;  ///< In `unused_names`.
  std::array<uint8_t, 2> dpp_masks_{15, 15};
  uint8_t format_ = default_buffer_format;
};

Parsed parse_pair(const Target& target, Scanner& scanner, Statement& first) {
  if (!scanner.take("::")) scanner.fail_here("expected '::' and the other half of a VOPD pair");
  const size_t start = scanner.position();
  Statement second(target, scanner);
  if (!second.is_half_of_pair()) scanner.fail_at(start, "expected a v_dual_ instruction");
  if (!first.symbol().empty() && !second.symbol().empty() && first.symbol() != second.symbol()) {
    scanner.fail_at(start, "a pair can have only one symbolic operand");
  }
  const Parsed parsed{2,
                      {first.build_half(Form::dual_x), second.build_half(Form::dual_y)},
                      first.symbol().empty() ? second.symbol() : first.symbol()};
  if (const Problem problem = Encoder(target).add_pair(parsed.instructions[0], parsed.instructions[1])) {
    (problem.in_second ? second : first).fail(parsed.instructions[problem.in_second ? 1 : 0], problem);
  }
  return parsed;
}

}  // namespace

Parsed parse_instruction(const Target& target, std::string_view line, const Constants* constants) {
  Scanner scanner(line, constants);
  Statement first(target, scanner);
  const Parsed parsed =
      first.is_half_of_pair() ? parse_pair(target, scanner, first) : Parsed{1, {first.choose_form()}, first.symbol()};
  if (!scanner.at_end()) scanner.fail_here("expected the end of the instruction");
  return parsed;
}

}  // namespace comber::isa

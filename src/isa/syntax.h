#pragma once

// The words of LLVM's syntax that the printer and the parser share. Not for other folders.

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "isa/encoding.h"
#include "isa/features.h"
#include "isa/layout.h"

namespace comber::isa {

class Scanner;

/// A short text held in place, so that tables of them need no relocations.
class Name {
 public:
  constexpr Name() = default;
  constexpr Name(const char* text) {  // NOLINT(google-explicit-constructor): tables list plain strings.
    for (; text[size_] != '\0'; ++size_) letters_[size_] = text[size_];
  }
  [[nodiscard]] constexpr std::string_view view() const { return {letters_.data(), size_}; }

 private:
  std::array<char, 31> letters_{};
  uint8_t size_ = 0;
};

void append_decimal(int64_t value, std::string& text);
void append_hexadecimal(uint64_t value, std::string& text);
void append_real(double value, std::string& text);

struct RegisterName {
  Name name;
  Reg reg;
  uint8_t count;  ///< Zero if the name serves for any width.
};

/// The first name of a register is the one that is printed.
inline constexpr std::array<RegisterName, 33> register_names{{
    {"vcc", reg::vcc, 2},
    {"vcc_lo", reg::vcc, 1},
    {"vcc_hi", reg::vcc + 1, 1},
    {"exec", reg::exec, 2},
    {"exec_lo", reg::exec, 1},
    {"exec_hi", reg::exec + 1, 1},
    {"m0", reg::m0, 1},
    {"null", reg::null, 0},
    {"flat_scratch", reg::flat_scratch, 2},
    {"flat_scratch_lo", reg::flat_scratch, 1},
    {"flat_scratch_hi", reg::flat_scratch + 1, 1},
    {"xnack_mask", reg::xnack_mask, 2},
    {"xnack_mask_lo", reg::xnack_mask, 1},
    {"xnack_mask_hi", reg::xnack_mask + 1, 1},
    {"src_flat_scratch_base_lo", reg::flat_scratch_base, 0},
    {"src_flat_scratch_base_hi", reg::flat_scratch_base + 1, 1},
    {"src_shared_base", reg::shared_base, 0},
    {"src_shared_limit", reg::shared_limit, 0},
    {"src_private_base", reg::private_base, 0},
    {"src_private_limit", reg::private_limit, 0},
    {"src_pops_exiting_wave_id", reg::pops_exiting_wave_id, 0},
    {"src_vccz", reg::vccz, 0},
    {"src_execz", reg::execz, 0},
    {"src_scc", reg::scc, 0},
    {"shared_base", reg::shared_base, 0},
    {"shared_limit", reg::shared_limit, 0},
    {"private_base", reg::private_base, 0},
    {"private_limit", reg::private_limit, 0},
    {"pops_exiting_wave_id", reg::pops_exiting_wave_id, 0},
    {"vccz", reg::vccz, 0},
    {"execz", reg::execz, 0},
    {"scc", reg::scc, 0},
    {"mode", reg::mode, 0},
}};

/// How a suffix's value is written. `scale` is omod's `mul:` and `div:`; the last three have named values.
enum class Style : uint8_t { flag, number, list, scale, matrix_format, scale_row, scale_format };

struct SuffixSyntax {
  Name name;
  Style style;
  uint8_t place = 0;  ///< In the row of modifier bits.
  uint8_t width = 0;
  OperandMod mod = OperandMod::none;  ///< For a list.
};

/// In the order of `Suffix`.
inline constexpr std::array<SuffixSyntax, suffix_count> suffix_syntax{{
    {"bitop3", Style::number, place(Knob::table), 8},
    {.name = "op_sel", .style = Style::list, .mod = OperandMod::op_sel},
    {.name = "op_sel_hi", .style = Style::list, .mod = OperandMod::op_sel_hi},
    {"index_key", Style::number, place(Knob::abid), 2},
    {"matrix_a_fmt", Style::matrix_format, place(Knob::cbsz), 3},
    {"matrix_b_fmt", Style::matrix_format, place(Knob::blgp), 3},
    {"matrix_a_scale", Style::scale_row, place(Knob::scale_a), 1},
    {"matrix_b_scale", Style::scale_row, place(Knob::scale_b), 1},
    {"matrix_a_scale_fmt", Style::scale_format, place(Knob::scale_a, 1), 2},
    {"matrix_b_scale_fmt", Style::scale_format, place(Knob::scale_b, 1), 2},
    {"matrix_a_reuse", Style::flag, place(Knob::reuse_a), 1},
    {"matrix_b_reuse", Style::flag, place(Knob::reuse_b), 1},
    {"cbsz", Style::number, place(Knob::cbsz), 3},
    {"abid", Style::number, place(Knob::abid), 4},
    {"blgp", Style::number, place(Knob::blgp), 3},
    {.name = "neg", .style = Style::list, .mod = OperandMod::neg},
    {.name = "neg_lo", .style = Style::list, .mod = OperandMod::neg},
    {.name = "neg_hi", .style = Style::list, .mod = OperandMod::neg_hi},
    {"byte_sel", Style::number, place(Knob::selector), 2},
    {"scale_sel", Style::number, place(Knob::selector), 4},
    {"clamp", Style::flag, place(Knob::clamp), 1},
    {"mul", Style::scale, place(Knob::omod), 2},
    {"bound_ctrl", Style::number, place(Knob::bound_ctrl), 1},
    {"fi", Style::number, place(Knob::fetch_inactive), 1},
}};
constexpr const SuffixSyntax& syntax_of(Suffix suffix) { return suffix_syntax[static_cast<unsigned>(suffix)]; }
constexpr const SlotList& list_of(const ModifierSet& set, Suffix suffix) {
  return suffix == Suffix::op_sel || suffix == Suffix::op_sel_hi ? set.selected : set.negated;
}
/// The name of a suffix's value; empty if it is written as a number.
std::string_view value_name(Style style, unsigned value);
/// What op_sel_hi is when assembly leaves it out.
inline bool usually_has_op_sel_hi(const Entry& entry) {
  return !entry.signature.has(Quirk::mixes_f16 | Quirk::mixes_bf16);
}

/// In the order of `Select`.
inline constexpr std::array<Name, 7> select_names{"DWORD", "BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3", "WORD_0", "WORD_1"};
inline constexpr std::array<Name, 3> unused_names{"UNUSED_PAD", "UNUSED_SEXT", "UNUSED_PRESERVE"};

/// `name:least` is the control `first`, and so on up to `name:most`. With no range there is no number.
struct DppSyntax {
  enum class Chips : uint8_t { all, with_broadcast, without_broadcast };

  Name name;
  unsigned first;
  unsigned least;
  unsigned most;
  Chips chips = Chips::all;

  [[nodiscard]] bool exists(const Target& target) const {
    return chips == Chips::all || target.has(Feature::dpp_row_broadcast) == (chips == Chips::with_broadcast);
  }
};
inline constexpr std::array<DppSyntax, 14> dpp_controls{{
    {"row_shl", dpp::row_shl + 1, 1, 15},
    {"row_shr", dpp::row_shr + 1, 1, 15},
    {"row_ror", dpp::row_ror + 1, 1, 15},
    {"wave_shl", dpp::wave_shl, 1, 1},
    {"wave_rol", dpp::wave_rol, 1, 1},
    {"wave_shr", dpp::wave_shr, 1, 1},
    {"wave_ror", dpp::wave_ror, 1, 1},
    {"row_mirror", dpp::row_mirror, 0, 0},
    {"row_half_mirror", dpp::row_half_mirror, 0, 0},
    {"row_bcast", dpp::row_bcast15, 15, 15},
    {"row_bcast", dpp::row_bcast31, 31, 31},
    {"row_newbcast", dpp::row_share, 0, 15, DppSyntax::Chips::with_broadcast},
    {"row_share", dpp::row_share, 0, 15, DppSyntax::Chips::without_broadcast},
    {"row_xmask", dpp::row_xmask, 0, 15},
}};

// Immediates with a notation of their own: immediates.cpp.
void print_immediate(const Target& target, Notation notation, uint16_t value, std::string& text);
/// Reads the notation, if it is next; otherwise the immediate is an ordinary expression.
std::optional<uint16_t> parse_immediate(const Target& target, Notation notation, Scanner& scanner);

// Modifiers of memory instructions: memory_syntax.cpp.
inline constexpr uint8_t default_buffer_format = 1;
void print_swizzle(uint16_t pattern, std::string& text);
/// Reads what follows `swizzle(`.
uint16_t parse_swizzle(Scanner& scanner);
/// Reads what follows `format:`.
uint8_t parse_buffer_format(const Target& target, Scanner& scanner);
void print_cache_policy(const Entry& entry, unsigned bits, std::string& text);
/// Adds the bits of a modifier such as `glc` or `scope:SCOPE_SYS`, whose name has been read. False for other names.
bool parse_cache_policy(const Entry& entry, std::string_view name, Scanner& scanner, uint8_t& bits);

}  // namespace comber::isa

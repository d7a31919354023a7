#include "assembler/fragments.h"

#include <algorithm>
#include <bit>
#include <bitset>
#include <charconv>
#include <cstring>
#include <map>

#include "isa/codec.h"
#include "isa/opcodes.h"
#include "isa/table.h"
#include "support/bits.h"

namespace comber::assembler {
namespace {

using isa::Bank;
using namespace std::string_view_literals;

constexpr std::string_view placeholder_prefix = "__operand";
constexpr size_t most_instructions = size_t{1} << 20;

template <size_t Count>
bool is_one_of(std::string_view word, const std::array<std::string_view, Count>& words) {
  return std::ranges::find(words, word) != words.end();
}

/// Acts on `name = value`, `.set`, `.equ` and `.equiv`; false for anything else.
bool read_assignment(std::string_view word, Cursor& cursor, Symbols& symbols) {
  std::string name(word);
  if (is_one_of(word, std::array{".set"sv, ".equ"sv, ".equiv"sv})) {
    name = cursor.name();
    cursor.expect(",");
  } else if (!cursor.accept("=")) {
    return false;
  }
  symbols.assign(name, symbols.parse(cursor));
  cursor.expect_end();
  return true;
}

unsigned data_bytes(std::string_view directive) {
  if (directive == ".byte") return 1;
  if (is_one_of(directive, std::array{".short"sv, ".2byte"sv})) return 2;
  if (is_one_of(directive, std::array{".long"sv, ".int"sv, ".4byte"sv, ".word"sv, ".inst"sv})) return 4;
  return is_one_of(directive, std::array{".quad"sv, ".8byte"sv}) ? 8 : 0;
}

constexpr unsigned first_of(Bank bank) {
  return bank == Bank::sgpr ? isa::reg::s0 : bank == Bank::vgpr ? isa::reg::v0 : isa::reg::a0;
}

/// Lets the parser read one line: its placeholders get registers that the line does not name itself.
class StandIns {
 public:
  StandIns(const isa::Target& target, Symbols& symbols, std::span<const Placeholder> placeholders)
      : target_(target), symbols_(symbols), placeholders_(placeholders) {}

  std::string substitute(std::string_view line) {
    find_named_registers(line);
    std::string result;
    for (size_t at = 0; (at = line.find(placeholder_prefix)) != std::string_view::npos;) {
      result += line.substr(0, at);
      line.remove_prefix(at + placeholder_prefix.size());
      uint16_t index = 0;
      const auto [end, error] = std::from_chars(line.data(), line.data() + line.size(), index);
      if (error != std::errc() || index >= placeholders_.size())
        fail("names cannot start with '{}'", placeholder_prefix);
      line.remove_prefix(std::min<size_t>(end - line.data() + 1, line.size()));
      const auto [bank, dwords] = placeholders_[index];
      const unsigned first = register_for(index) - first_of(bank);
      const char letter = "sva"[static_cast<unsigned>(bank)];
      result += dwords == 1 ? fmt::format("{}{}", letter, first)
                            : fmt::format("{}[{}:{}]", letter, first, first + dwords - 1);
    }
    return result.append(line);
  }

  void mark(FragmentInstruction& parsed) const {
    for (unsigned slot = 0; slot < parsed.instruction.def_count + parsed.instruction.use_count; ++slot) {
      const isa::Operand& operand = parsed.instruction.operands[slot];
      for (const auto& [index, reg] : chosen_) {
        if (operand.kind != isa::Operand::Kind::reg || reg - unsigned{operand.reg} >= operand.count) continue;
        if (reg != operand.reg || operand.count > placeholders_[index].dwords)
          fail("separate operands cannot form one tuple of registers");
        parsed.placeholders[slot] = index;
      }
    }
  }

 private:
  void take(uint64_t first, uint64_t count) {
    for (uint64_t reg = first; reg < taken_.size() && reg - first < count; ++reg) taken_.set(reg);
  }

  void find_named_registers(std::string_view line) {
    for (Cursor cursor(line); !cursor.at_end();) {
      std::string_view word = cursor.word();
      word = word.substr(0, word.find('.'));
      if (word.empty()) {
        cursor.skip(cursor.at_end() ? 0 : 1);
      } else if (is_one_of(word, std::array{"s"sv, "v"sv, "a"sv, "acc"sv}) && cursor.accept("[")) {
        const uint64_t first = symbols_.parse_constant(cursor);
        const uint64_t last = cursor.accept(":") ? symbols_.parse_constant(cursor) : first;
        take(first_of(word == "s" ? Bank::sgpr : word == "v" ? Bank::vgpr : Bank::agpr) + first, last - first + 1);
      } else if (is_digit(word.back()) && word.find('_') == std::string_view::npos) {
        if (const auto named = isa::parse_register(target_, word)) take(named->reg, named->count);
      }
    }
  }

  unsigned register_for(uint16_t index) {
    for (const auto& [known, reg] : chosen_) {
      if (known == index) return reg;
    }
    const auto [bank, dwords] = placeholders_[index];
    const unsigned end = first_of(bank) + (bank == Bank::sgpr ? target_.processor->sgprs : 256);
    for (unsigned first = first_of(bank); first + dwords <= end;
         first += std::min(std::bit_ceil<unsigned>(dwords), 4U)) {
      unsigned free = 0;
      while (free < dwords && !taken_[first + free]) ++free;
      if (free < dwords) continue;
      take(first, dwords);
      return chosen_.emplace_back(index, first).second;
    }
    fail("the operands need more registers than the chip has");
  }

  const isa::Target& target_;
  Symbols& symbols_;
  std::span<const Placeholder> placeholders_;
  std::bitset<isa::reg::end> taken_;
  std::vector<std::pair<uint16_t, unsigned>> chosen_;  ///< Placeholders, and their first registers.
};

class FragmentReader {
 public:
  FragmentReader(const isa::Target& target, Symbols& symbols, Statements& statements,
                 std::span<const Placeholder> placeholders)
      : target_(target), symbols_(symbols), statements_(statements), placeholders_(placeholders) {}

  std::vector<FragmentInstruction> read() {
    for (std::string_view line; statements_.next(line);) read_line(Cursor(line));
    decode_data();
    resolve_branches();
    return std::move(code_);
  }

 private:
  struct Branch {
    uint32_t position;
    std::string label;  ///< Empty if the instruction holds a distance.
  };

  void read_line(Cursor cursor) {
    while (!cursor.at_end()) {
      const std::string_view statement = trimmed(cursor.rest());
      const std::string_view word = cursor.word();
      if (word.empty()) cursor.unexpected("an instruction, a directive or a label");
      if (cursor.accept(":")) {
        define_label(word);
        continue;
      }
      if (read_assignment(word, cursor, symbols_) || statements_.handle(word, cursor)) return;
      return word.starts_with('.') ? read_directive(word, cursor) : read_instruction(word, statement);
    }
  }

  /// A number may label many places; each gets a name of its own.
  std::string numbered_label(std::string_view digits, bool forward) {
    return fmt::format("{}:{}", digits, numbered_[std::string(digits)] + (forward ? 1 : 0));
  }

  void define_label(std::string_view word) {
    decode_data();
    const bool numbered = std::ranges::all_of(word, is_digit);
    if (!labels_.emplace(numbered ? numbered_label(word, true) : std::string(word), code_.size()).second)
      fail("'{}' is already defined", word);
    if (numbered) ++numbered_[std::string(word)];
  }

  void read_directive(std::string_view name, Cursor& cursor) {
    // Waits may come between any two instructions, so no alignment would last.
    constexpr std::array ignored{".p2align"sv, ".p2alignl"sv, ".align"sv,   ".balign"sv, ".balignl"sv,
                                 ".text"sv,    ".print"sv,    ".warning"sv, ".loc"sv};
    if (is_one_of(name, ignored) || name.starts_with(".cfi_")) return;
    if (name == ".error" || name == ".err") fail("{}", cursor.at_end() ? "'.err' was reached" : cursor.string());
    const unsigned bytes = data_bytes(name);
    if (bytes == 0) fail("the directive '{}' cannot be used in a statement", name);
    do {
      const int64_t value = symbols_.parse_constant(cursor);
      if (!fits_signed(value, 8 * bytes) && static_cast<uint64_t>(value) > low_mask(8 * bytes))
        fail("{} does not fit in {} bits", value, 8 * bytes);
      data_.append(reinterpret_cast<const char*>(&value), bytes);
    } while (cursor.accept(","));
    cursor.expect_end();
  }

  void decode_data() {
    if (data_.empty()) return;
    if (data_.size() % 4 != 0) fail("data must be whole instructions, and {} bytes are not", data_.size());
    std::vector<uint32_t> dwords(data_.size() / 4);
    std::memcpy(dwords.data(), data_.data(), data_.size());
    data_.clear();
    for (std::span<const uint32_t> rest = dwords; !rest.empty();) {
      const isa::Decoded decoded = isa::decode(target_, rest);
      if (decoded.dwords == 0) fail("{:#010x} is no instruction of {}", rest[0], target_.processor->name);
      for (unsigned half = 0; half < decoded.count; ++half) add(decoded.instructions[half], {});
      rest = rest.subspan(decoded.dwords);
    }
  }

  void read_instruction(std::string_view mnemonic, std::string_view text) {
    decode_data();
    // The instruction parser would take `1b` for a number.
    const std::string_view rest = trimmed(text.substr(mnemonic.size()));
    const std::string_view digits = rest.substr(0, rest.size() - 1);
    const bool numbered =
        (rest.ends_with('b') || rest.ends_with('f')) && !digits.empty() && std::ranges::all_of(digits, is_digit);
    StandIns stand_ins(target_, symbols_, placeholders_);
    const bool has_placeholders = text.find(placeholder_prefix) != std::string_view::npos;
    const std::string line = numbered           ? fmt::format("{} .L", mnemonic)
                             : has_placeholders ? stand_ins.substitute(text)
                                                : std::string(text);
    try {
      const isa::Parsed parsed = isa::parse_instruction(target_, line, &symbols_);
      const std::string label = numbered ? numbered_label(digits, rest.back() == 'f') : std::string(parsed.symbol);
      for (unsigned half = 0; half < parsed.count; ++half) stand_ins.mark(add(parsed.instructions[half], label));
    } catch (const Error& error) {
      fail("{} (in '{}')", error.diagnostic.message, numbered ? text : line);
    }
  }

  FragmentInstruction& add(const isa::Instruction& instruction, const std::string& label) {
    const isa::Row& row = isa::row(instruction.opcode);
    const bool branches = row.has(isa::Effect::jumps);
    if (branches && row.format != isa::Format::sopp) fail("only s_branch and s_cbranch may jump in a statement");
    if (!branches && !label.empty()) fail("'{}' is no constant, and only a branch may name a label", label);
    if (instruction.opcode == isa::Opcode::s_set_vgpr_msb) fail("s_set_vgpr_msb is left to the compiler");
    if (code_.size() == most_instructions) fail("a statement has more than {} instructions", most_instructions);
    if (branches) branches_.push_back({static_cast<uint32_t>(code_.size()), label});
    return code_.emplace_back(FragmentInstruction{instruction});
  }

  /// In dwords, beside the instructions and for the end. The halves of a pair have the same.
  [[nodiscard]] std::vector<int64_t> measure_offsets() const {
    std::vector<int64_t> offsets;
    std::vector<uint32_t> dwords;
    for (size_t i = 0; i < code_.size(); ++i) {
      offsets.push_back(static_cast<int64_t>(dwords.size()));
      const isa::Instruction& instruction = code_[i].instruction;
      if (instruction.form == isa::Form::dual_y) {
        isa::encode_dual(target_, code_[i - 1].instruction, instruction, dwords);
      } else if (instruction.form != isa::Form::dual_x) {
        isa::encode(target_, instruction, dwords);
      }
    }
    offsets.push_back(static_cast<int64_t>(dwords.size()));
    return offsets;
  }

  void resolve_branches() {
    std::vector<int64_t> offsets;
    for (const auto& [position, label] : branches_) {
      FragmentInstruction& branch = code_[position];
      if (label.empty()) {
        if (offsets.empty()) offsets = measure_offsets();
        const auto distance = static_cast<int16_t>(branch.instruction.use(0).value);
        const auto found = std::ranges::lower_bound(offsets, offsets[position + 1] + distance);
        if (found == offsets.end() || *found != offsets[position + 1] + distance)
          fail("a branch by {} dwords reaches no instruction of the statement", distance);
        branch.target = found - offsets.begin();
      } else {
        const auto found = labels_.find(label);
        if (found == labels_.end())
          fail("the label '{}' is not in the statement, which a branch cannot leave", label.substr(0, label.find(':')));
        branch.target = found->second;
      }
    }
  }

  const isa::Target& target_;
  Symbols& symbols_;
  Statements& statements_;
  std::span<const Placeholder> placeholders_;
  std::vector<FragmentInstruction> code_;
  std::string data_;  ///< Since the last instruction or label.
  std::map<std::string, uint32_t> labels_;
  std::map<std::string, uint32_t> numbered_;  ///< How many places each number has labelled.
  std::vector<Branch> branches_;
};

}  // namespace

std::string Placeholder::spelling(unsigned index) { return fmt::format("{}{}_", placeholder_prefix, index); }

Fragments::Fragments(const isa::Target& target, std::string_view prelude)
    : target_(target), statements_(prelude, {}, options_, symbols_) {
  symbols_.target = &target;
  for (std::string_view line; statements_.next(line);) {
    Cursor cursor(line);
    std::string_view word = cursor.word();
    while (!word.empty() && cursor.accept(":")) word = cursor.word();
    if (!word.empty() && !read_assignment(word, cursor, symbols_)) statements_.handle(word, cursor);
  }
}

std::vector<FragmentInstruction> Fragments::read(std::string_view text, std::span<const Placeholder> placeholders) {
  statements_.start(text);
  return FragmentReader(target_, symbols_, statements_, placeholders).read();
}

}  // namespace comber::assembler

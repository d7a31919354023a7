#include "assembler/assembler.h"

#include <algorithm>

#include "abi/abi.h"
#include "assembler/unit.h"
#include "isa/codec.h"
#include "isa/table.h"

namespace comber::assembler {
namespace {

bool asks_for_wave64(std::string_view text) {
  constexpr std::string_view directive = ".amdhsa_wavefront_size32";
  const size_t found = text.find(directive);
  return found != std::string_view::npos && Cursor(text.substr(found + directive.size())).word() == "0";
}

class Reader {
 public:
  explicit Reader(Unit& unit)
      : unit_(unit),
        symbols_(unit.symbols),
        next_free_vgpr_(symbols_.index_of(".amdgcn.next_free_vgpr")),
        next_free_sgpr_(symbols_.index_of(".amdgcn.next_free_sgpr")) {
    symbols_.assign_constant(next_free_vgpr_, 0);
    symbols_.assign_constant(next_free_sgpr_, 0);
  }

  void read() {
    unit_.enter_section(default_section(".text"));
    if (!unit_.options.cpu.empty()) unit_.set_target(unit_.options.cpu);
    for (const std::string& definition : unit_.options.definitions) {
      Cursor cursor(definition);
      const std::string name = cursor.name();
      cursor.expect("=");
      read_assignment(name, cursor);
    }
    try {
      for (std::string_view line; unit_.statements.next(line);) read_statement(Cursor(line));
    } catch (Error& error) {
      error.diagnostic = unit_.statements.locate(std::move(error.diagnostic), unit_.statements.position());
      throw;
    }
  }

 private:
  void read_assignment(std::string_view name, Cursor& cursor) {
    symbols_.assign(name, symbols_.parse(cursor));
    cursor.expect_end();
  }

  void read_statement(Cursor cursor) {
    while (!cursor.at_end()) {
      const std::string_view statement = cursor.rest();
      const std::string quoted = cursor.peek() == '"' ? cursor.name() : std::string();
      const std::string_view word = quoted.empty() ? cursor.word() : quoted;
      if (word.empty()) cursor.unexpected("an instruction, a directive or a label");
      if (cursor.accept(":")) {
        const bool numbered = quoted.empty() && std::ranges::all_of(word, is_digit);
        numbered ? symbols_.define_numbered_label(word) : symbols_.define_label(word);
        continue;
      }
      if (cursor.accept("=")) {
        read_assignment(word, cursor);
      } else if (unit_.statements.handle(word, cursor)) {
        return;
      } else if (word.starts_with('.')) {
        run_directive(unit_, word, cursor);
      } else {
        const Position position = unit_.statements.position_of(statement);
        at_position(unit_, position, [&] { read_instruction(trimmed(statement), position); });
      }
      return;
    }
  }

  /// The instruction parser would take `1b` for a number.
  std::string_view with_named_label(std::string_view text) {
    if ((text.back() != 'b' && text.back() != 'f') || !(text.starts_with("s_branch") || text.starts_with("s_cbranch")))
      return text;
    const size_t start = text.find_last_of(" \t") + 1;
    if (start + 1 == text.size() || !std::all_of(text.begin() + start, text.end() - 1, is_digit)) return text;
    return rewritten_ = fmt::format("{}{}", text.substr(0, start), symbols_.numbered_label(text.substr(start)));
  }

  void read_instruction(std::string_view text, const Position& position) {
    const isa::Target& target = unit_.target();
    const isa::Parsed parsed = isa::parse_instruction(target, with_named_label(text), &symbols_);
    code_.clear();
    if (parsed.count == 2) {
      isa::encode_dual(target, parsed.instructions[0], parsed.instructions[1], code_);
    } else {
      isa::encode(target, parsed.instructions[0], code_);
    }
    for (unsigned half = 0; half < parsed.count; ++half) count_registers(parsed.instructions[half]);
    if (!parsed.symbol.empty()) add_fixup(parsed, position);
    const Place start = symbols_.here;
    if (start.offset % 4 != 0) fail("an instruction must start at a multiple of 4 bytes; add '.p2align 2'");
    unit_.result.instructions[start.section].push_back({static_cast<uint32_t>(start.offset), position});
    unit_.append({reinterpret_cast<const char*>(code_.data()), 4 * code_.size()});
  }

  void count_registers(const isa::Instruction& instruction) {
    for (unsigned slot = 0; slot < instruction.def_count + instruction.use_count; ++slot) {
      const isa::Operand& operand = instruction.operands[slot];
      if (operand.kind != isa::Operand::Kind::reg) continue;
      const bool vector = isa::bank_of(operand.reg) == isa::Bank::vgpr;
      if (!vector && operand.reg >= isa::reg::vcc) continue;
      std::optional<int64_t>& next_free = symbols_[vector ? next_free_vgpr_ : next_free_sgpr_].constant;
      next_free = std::max<int64_t>(next_free.value_or(0), operand.reg + operand.count - (vector ? isa::reg::v0 : 0));
    }
  }

  void add_fixup(const isa::Parsed& parsed, const Position& position) {
    Cursor cursor(parsed.symbol);
    Fixup fixup{Fixup::Kind::literal, 4, symbols_.here, symbols_.parse(cursor), position};
    cursor.expect_end();
    const isa::Instruction& instruction = parsed.instructions[0];
    const isa::Row& row = isa::row(instruction.opcode);
    for (unsigned slot = 0; slot < instruction.def_count + instruction.use_count; ++slot) {
      const isa::Operand& operand = instruction.operands[slot];
      if (operand.kind != isa::Operand::Kind::symbol) continue;
      if (has_any(operand.mods, isa::OperandMod::long_literal)) fixup.bytes = 8;
      if (row.slots[slot].type == isa::ValueType::field) fixup.kind = Fixup::Kind::branch;
    }
    if (fixup.kind == Fixup::Kind::branch) {
      fixup.bytes = 2;
    } else {
      fixup.place.offset += 4 * code_.size() - fixup.bytes;
    }
    unit_.fixups.push_back(fixup);
  }

  Unit& unit_;
  Symbols& symbols_;
  SymbolIndex next_free_vgpr_;
  SymbolIndex next_free_sgpr_;
  std::vector<uint32_t> code_;
  std::string rewritten_;
};

}  // namespace

const Position* Assembled::position_of(uint32_t section, uint64_t offset) const {
  if (section >= instructions.size()) return nullptr;
  const auto found = std::ranges::lower_bound(instructions[section], offset, {}, &InstructionPosition::offset);
  return found == instructions[section].end() || found->offset != offset ? nullptr : &found->position;
}

Assembled assemble(std::string_view text, std::string_view name, const Options& options) {
  try {
    Unit unit(text, name, options);
    unit.prefers_wave64 = asks_for_wave64(text);
    Reader(unit).read();
    static_cast<void>(unit.target());
    finish(unit);
    // The assembly of a shader for `amdgcn--` names no target.
    if (std::ranges::count(unit.result.object.sections, abi::config_section, &object::OutputSection::name) != 0)
      unit.result.object.version = 0;
    unit.result.files = std::move(unit.statements.files);
    return std::move(unit.result);
  } catch (Error& error) {
    if (error.diagnostic.file.empty()) error.diagnostic.file = name;
    throw;
  }
}

}  // namespace comber::assembler

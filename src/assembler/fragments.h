#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "assembler/statements.h"
#include "isa/instruction.h"

namespace comber::assembler {

/// Registers whose numbers are not known yet.
struct Placeholder {
  isa::Bank bank = isa::Bank::vgpr;
  uint8_t dwords = 0;

  /// What a fragment's text says for placeholder `index`.
  static std::string spelling(unsigned index);
};

struct FragmentInstruction {
  isa::Instruction instruction;
  /// Beside the operands: the placeholder that one stands for, if any. Its own register number then means nothing.
  std::array<std::optional<uint16_t>, isa::Instruction::max_operands> placeholders{};
  /// Of a branch: the index of the instruction that it goes to, or the number of instructions for the end.
  std::optional<uint32_t> target;
};

/// Reads the statements of inline assembly in one function. Each has labels of its own; macros and constants last.
class Fragments {
 public:
  /// Learns the macros and constants that `prelude` defines, and ignores the rest of it.
  Fragments(const isa::Target& target, std::string_view prelude);

  /// Data is decoded as instructions. Fails on what needs an address: other sections, symbols, and indirect jumps.
  std::vector<FragmentInstruction> read(std::string_view text, std::span<const Placeholder> placeholders);

 private:
  const isa::Target& target_;
  Options options_;
  Symbols symbols_;
  Statements statements_;
};

}  // namespace comber::assembler

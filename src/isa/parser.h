#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "isa/instruction.h"
#include "isa/target.h"

namespace comber::isa {

/// Gives the parser the values of `.set` names.
class Constants {
 public:
  virtual ~Constants() = default;
  /// Empty for a label, or for a name that has no value yet.
  [[nodiscard]] virtual std::optional<int64_t> find(std::string_view name) const = 0;
};

struct Parsed {
  uint8_t count = 0;  ///< Two for a VOPD pair.
  std::array<Instruction, 2> instructions;
  /// The part of the line that the `Kind::symbol` operand stands for: an expression with a name that is no constant,
  /// such as `.LBB0_1` or `table@rel32@lo+4`. It is a branch target if the operand's slot is a `ValueType::field`, and
  /// otherwise the literal, of 64 bits if the operand has `long_literal`.
  std::string_view symbol;
};

/// Reads one instruction in LLVM's syntax, without a label or a comment. The result can be encoded.
/// Fails with the cause, and with the column in `line` where it is known.
Parsed parse_instruction(const Target& target, std::string_view line, const Constants* constants = nullptr);

/// Reads a whole register name such as `v3`, `s[4:5]` or `vcc`; empty if the text is something else.
std::optional<Operand> parse_register(const Target& target, std::string_view text);

}  // namespace comber::isa

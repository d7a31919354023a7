#pragma once

#include <string>
#include <string_view>

#include "isa/instruction.h"
#include "isa/target.h"

namespace comber::isa {

/// Appends the instruction in LLVM's syntax, with no indent and no newline.
/// `symbol` is printed for an operand of `Kind::symbol`, and in place of a branch's distance unless it is empty.
void print(const Target& target, const Instruction& instruction, std::string& text, std::string_view symbol = {});
/// Appends `x :: y`.
void print_dual(const Target& target, const Instruction& x, const Instruction& y, std::string& text,
                std::string_view symbol = {});
/// Appends a name such as `v3`, `s[4:5]` or `vcc_lo`.
void print_register(Reg first, unsigned count, std::string& text);

/// The chip's spelling of the opcode, without `_e32` or `_e64`.
std::string_view mnemonic(const Target& target, Opcode opcode);

}  // namespace comber::isa

#pragma once

// The bits and the syntax of image instructions, whose operands vary in number. Not for other folders.

#include <array>
#include <span>
#include <string>

#include "isa/codec.h"
#include "isa/encoder.h"

namespace comber::isa {

class Scanner;

struct ImageCode {
  std::array<uint32_t, 5> dwords{};
  unsigned size = 0;
};

Problem encode_image(const Target& target, const Instruction& instruction, ImageCode& code);
/// Whether the dword is the first of an image instruction on this chip.
bool starts_image(const Target& target, uint32_t first);
Decoded decode_image(const Target& target, std::span<const uint32_t> code);

void print_image(const Target& target, const Instruction& instruction, std::string& text);
/// Reads what follows the mnemonic, which starts at `start`.
Instruction parse_image(const Target& target, Opcode opcode, Scanner& scanner, size_t start);

}  // namespace comber::isa

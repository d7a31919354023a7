#pragma once

// The bits and the text of the formats in isa/graphics.h. Not for other folders.

#include <optional>
#include <span>
#include <string>

#include "isa/encoder.h"
#include "isa/graphics.h"

namespace comber::isa {

class Scanner;

struct GraphicsCode {
  uint64_t bits = 0;
  uint8_t dwords = 1;
  Problem problem;
};
GraphicsCode encode_graphics(const Target& target, const Instruction& instruction);
/// Gives the length in dwords, or zero if the code starts with no such instruction.
unsigned decode_graphics(const Target& target, std::span<const uint32_t> code, Instruction& instruction);

void print_graphics(const Target& target, const Instruction& instruction, std::string& text);
/// Reads what follows the mnemonic. `wide` is set if that ended in `_e64`.
Instruction parse_graphics(const Target& target, Opcode opcode, bool wide, Scanner& scanner);

/// Whether an interpolation is encoded as VOP3.
inline bool is_wide_interpolation(const Entry& entry) { return entry.is_wide || !entry.shape.has(Trait::e32_suffix); }
/// One bit for each slot of a VINTERP instruction that is 16 bits wide.
unsigned half_slots(const Row& row);

}  // namespace comber::isa

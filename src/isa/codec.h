#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "isa/instruction.h"
#include "isa/target.h"

namespace comber::isa {

/// Appends the instruction's dwords. Fails, naming the operand, if the chip cannot encode it.
/// A `symbol` operand is encoded as zero: a branch's distance, or a literal (of 64 bits with `long_literal`).
/// A literal is always the last dword (or two). Only the low eight bits of a VGPR's number are encoded.
void encode(const Target& target, const Instruction& instruction, std::vector<uint32_t>& code);
void encode_dual(const Target& target, const Instruction& x, const Instruction& y, std::vector<uint32_t>& code);
/// Whether `encode` or `encode_dual` would succeed. They check banks, alignment, literals and the constant bus too.
bool can_encode(const Target& target, const Instruction& instruction);
bool can_encode_dual(const Target& target, const Instruction& x, const Instruction& y);

struct Decoded {
  uint8_t dwords = 0;  ///< Zero if the bytes are no instruction of this chip.
  uint8_t count = 0;   ///< Two for a VOPD pair.
  std::array<Instruction, 2> instructions;
};
Decoded decode(const Target& target, std::span<const uint32_t> code);

/// Adds the high bits that the immediate of s_set_vgpr_msb gives to a decoded instruction's VGPRs.
void apply_vgpr_msb(Instruction& instruction, uint8_t msb);

/// What an instruction needs of the low byte of s_set_vgpr_msb's immediate: `(msb & mask) == bits`.
struct VgprMsb {
  uint8_t bits = 0;
  uint8_t mask = 0;
};
VgprMsb needed_vgpr_msb(const Instruction& instruction);

}  // namespace comber::isa

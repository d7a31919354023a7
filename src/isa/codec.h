#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "isa/instruction.h"
#include "isa/target.h"

namespace comber::isa {

/// Appends the instruction's dwords. Fails, naming the operand, if the chip cannot encode it.
/// A literal is always the last dword (or two). Only the low eight bits of a VGPR's number are encoded.
void encode(const Target& target, const Instruction& instruction, std::vector<uint32_t>& code);
void encode_dual(const Target& target, const Instruction& x, const Instruction& y, std::vector<uint32_t>& code);

struct Decoded {
  uint8_t dwords = 0;  ///< Zero if the bytes are no instruction of this chip.
  uint8_t count = 0;   ///< Two for a VOPD pair.
  std::array<Instruction, 2> instructions;
};
Decoded decode(const Target& target, std::span<const uint32_t> code);

/// Adds the high bits that the immediate of s_set_vgpr_msb gives to a decoded instruction's VGPRs.
void apply_vgpr_msb(Instruction& instruction, uint8_t msb);

}  // namespace comber::isa

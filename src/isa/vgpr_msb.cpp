#include "isa/codec.h"
#include "isa/encoding.h"

namespace comber::isa {
namespace {

/// Where s_set_vgpr_msb's immediate keeps the two high bits of each kind of operand.
constexpr unsigned src0_shift = 0, src1_shift = 2, src2_shift = 4, dst_shift = 6;
constexpr unsigned unreachable_shift = 8;  // Always zero: a matrix's scales lie below v256.

unsigned msb_shift(Opcode opcode, unsigned slot) {
  const Signature& signature = signatures[static_cast<unsigned>(opcode)];
  switch (signature.fields[slot]) {
    case Field::dst:
    case Field::tied: return dst_shift;
    case Field::src0:
    case Field::echo:
    case Field::address: return src0_shift;
    // The addend of v_fmamk is encoded as src1, but read as the third source.
    case Field::src1: return signature.fields[slot - 1] == Field::constant ? src2_shift : src1_shift;
    case Field::data0: return is_buffer(row(opcode).format) ? dst_shift : src1_shift;
    case Field::src2:
    case Field::data1: return src2_shift;
    default: return unreachable_shift;
  }
}

bool is_vgpr(const Operand& operand) {
  return operand.kind == Operand::Kind::reg && bank_of(operand.reg) == Bank::vgpr;
}

unsigned slot_count(Opcode opcode) { return row(opcode).def_count + row(opcode).use_count; }

}  // namespace

void apply_vgpr_msb(Instruction& instruction, uint8_t msb) {
  for (unsigned slot = 0; slot < slot_count(instruction.opcode); ++slot) {
    Operand& operand = instruction.operands[slot];
    if (is_vgpr(operand)) operand.reg += (msb >> msb_shift(instruction.opcode, slot) & 3) * 256;
  }
}

VgprMsb needed_vgpr_msb(const Instruction& instruction) {
  VgprMsb needed;
  for (unsigned slot = 0; slot < slot_count(instruction.opcode); ++slot) {
    const Operand& operand = instruction.operands[slot];
    if (!is_vgpr(operand)) continue;
    const unsigned shift = msb_shift(instruction.opcode, slot);
    needed.bits |= (operand.reg - reg::v0) / 256 << shift;
    needed.mask |= 3 << shift;
  }
  return needed;
}

}  // namespace comber::isa

#include "linearise/masks.h"

#include <array>

#include "isa/opcodes.h"
#include "mir/effects.h"

namespace comber::linearise {

using isa::Opcode;
using mir::Operand;

void MaskWriter::write(MaskOp op, Operand result, Operand a, Operand b) {
  static constexpr std::array<std::array<Opcode, 2>, 7> opcodes{{
      {Opcode::s_mov_b32, Opcode::s_mov_b64},
      {Opcode::s_and_b32, Opcode::s_and_b64},
      {Opcode::s_or_b32, Opcode::s_or_b64},
      {Opcode::s_andn2_b32, Opcode::s_andn2_b64},
      {Opcode::s_orn2_b32, Opcode::s_orn2_b64},
      {Opcode::s_and_saveexec_b32, Opcode::s_and_saveexec_b64},
      {Opcode::s_andn1_saveexec_b32, Opcode::s_andn1_saveexec_b64},
  }};
  const mir::Inst inst{.opcode = opcodes[static_cast<unsigned>(op)][function_.target.mask_dwords() - 1],
                       .location = location_};
  insts_.push_back(b.is_none() ? function_.make(inst, {result}, {a}) : function_.make(inst, {result}, {a, b}));
}

Operand MaskWriter::compute(MaskOp op, Operand a, Operand b) {
  const Operand result = function_.new_value(isa::Bank::sgpr, function_.target.mask_dwords());
  write(op, result, a, b);
  return result;
}

bool MaskWriter::is_fresh_comparison(Operand mask) const {
  constexpr size_t window = 24;
  if (!mask.is_value()) return false;
  for (size_t back = 1; back <= window && back <= insts_.size(); ++back) {
    const mir::Inst& inst = insts_[insts_.size() - back];
    if (inst.pseudo == mir::Pseudo::whole_wave_end || inst.pseudo == mir::Pseudo::assembly) return false;
    if (inst.def_count != 0 && function_.defs(inst)[0] == mask) {
      return inst.pseudo == mir::Pseudo::none && isa::row(inst.opcode).format == isa::Format::vopc;
    }
  }
  return false;
}

}  // namespace comber::linearise

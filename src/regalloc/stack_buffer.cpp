#include "regalloc/stack_buffer.h"

#include <algorithm>
#include <bitset>

#include "isa/opcodes.h"
#include "mir/stack.h"
#include "regalloc/frame.h"
#include "support/error.h"

namespace comber::regalloc {
namespace {

using mir::Inst;
using mir::Operand;

constexpr unsigned descriptor_dwords = 4;
using Quads = std::bitset<isa::reg::vcc / descriptor_dwords + 1>;

/// The groups of four SGPRs that hold a result, a clobber or a bound source of inline assembly.
Quads written_by_name(const mir::Function& function) {
  Quads written;
  for (const mir::Block& block : function.blocks) {
    for (const Inst& inst : block.insts) {
      for (const Operand& result : function.defs(inst)) {
        if (inst.pseudo == mir::Pseudo::entry && result.id < first_free_after_frame) continue;
        for (unsigned i = 0; result.is_reg() && i < result.count && result.id + i < isa::reg::vcc; ++i)
          written[(result.id + i) / descriptor_dwords] = true;
      }
    }
  }
  return written;
}

bool reaches_stack(const mir::Function& function, const Inst& inst) {
  return inst.pseudo == mir::Pseudo::none && inst.access_count != 0 &&
         function.accesses_of(inst)[0].space == Space::scratch && isa::row(inst.opcode).format == isa::Format::mubuf;
}

}  // namespace

void place_stack_buffer(mir::Function& function) {
  if (!mir::stack_is_buffer(function.target) || function.statements.empty()) return;
  const Quads written = written_by_name(function);
  if (!written[function.stack_buffer / descriptor_dwords]) return;
  Location home = std::max<Location>(first_free_after_frame, function.stack_buffer);
  while (home + descriptor_dwords <= function.target.processor->sgprs && written[home / descriptor_dwords])
    home += descriptor_dwords;
  // A function without a stack needs the descriptor only to spill SGPRs to scratch, which then fails by itself.
  if (home + descriptor_dwords > function.target.processor->sgprs && function.uses_stack_buffer) {
    fail("inline assembly leaves no four SGPRs for the descriptor through which {} reaches the stack",
         function.target.processor->name);
  }
  function.stack_buffer = home;
  for (const mir::Block& block : function.blocks) {
    for (const Inst& inst : block.insts) {
      if (reaches_stack(function, inst)) function.uses(inst)[1].id = home;
    }
  }
}

void copy_stack_buffer(mir::Function& function, bool to_convention, std::vector<Inst>& code) {
  if (!function.uses_stack_buffer || function.stack_buffer == mir::abi::stack_buffer) return;
  for (unsigned first = 0; first < descriptor_dwords; first += 2) {
    const Operand own = Operand::reg(function.stack_buffer + first, 2);
    const Operand usual = Operand::reg(mir::abi::stack_buffer + first, 2);
    code.push_back(function.make({.opcode = isa::Opcode::s_mov_b64}, {to_convention ? usual : own},
                                 {to_convention ? own : usual}));
  }
}

}  // namespace comber::regalloc

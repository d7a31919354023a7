#include "sync/calls.h"

#include <algorithm>

#include "abi/abi.h"
#include "isa/opcodes.h"
#include "mir/function.h"
#include "mir/hazards/errata.h"

namespace comber::sync {
namespace {

using isa::Opcode;
using mir::Inst;
using mir::Operand;
using mir::Pseudo;

bool needs_expansion(const Inst& inst) { return inst.pseudo == Pseudo::call || inst.pseudo == Pseudo::symbol_address; }

void expand(mir::Function& function, const Inst& inst, std::vector<Inst>& output) {
  const auto add = [&](Opcode opcode, Operand result, std::initializer_list<Operand> sources) {
    output.push_back(function.make({.opcode = opcode, .location = inst.location}, {result}, sources));
  };
  const bool calls = inst.pseudo == Pseudo::call;
  const Operand pair = calls ? Operand::reg(mir::abi::return_address, 2) : function.defs(inst)[0];
  const Operand target = function.uses(inst)[0];
  const bool is_symbol = target.kind == Operand::Kind::symbol;
  if (!calls && abi::abi_of(function.program->runtime).absolute_addresses) {
    Operand half = target;
    for (unsigned i = 0; i < pair.count; ++i, half.mods = isa::OperandMod::op_sel)
      add(Opcode::s_mov_b32, Operand::reg(pair.id + i), {half});
  } else if (is_symbol) {
    const Operand low = Operand::reg(pair.id);
    const Operand high = Operand::reg(pair.id + 1);
    add(Opcode::s_getpc_b64, pair, {});
    if (mir::has_erratum(function.target, mir::Erratum::pc_zero_extended)) add(Opcode::s_sext_i32_i16, high, {high});
    add(Opcode::s_add_u32, low, {low, target});
    add(Opcode::s_addc_u32, high, {high, target});
  }
  if (calls) add(Opcode::s_swappc_b64, pair, {is_symbol ? pair : target});
}

}  // namespace

void expand_calls(mir::Function& function) {
  std::vector<Inst> output;
  for (mir::Block& block : function.blocks) {
    if (std::ranges::none_of(block.insts, needs_expansion)) continue;
    output.clear();
    for (const Inst& inst : block.insts) {
      needs_expansion(inst) ? expand(function, inst, output) : output.push_back(inst);
    }
    block.insts.swap(output);
  }
}

}  // namespace comber::sync

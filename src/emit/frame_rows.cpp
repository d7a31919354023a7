#include <algorithm>
#include <optional>

#include "emit/debug_code.h"
#include "isa/opcodes.h"

namespace comber::emit {
namespace {

using isa::Opcode;
using mir::Inst;
using mir::Operand;

bool covers(const Operand& operand, isa::Reg reg) { return operand.is_reg() && reg - operand.id < operand.count; }

/// Around a call, the active lanes of a VGPR may wait in the frame. No rule can say which those are.
struct Trace {
  ScalarPlace place;
  bool is_in_frame = false;
};
using Traces = std::array<Trace, 4>;

/// From where it is after an instruction to where it is before.
void step_back(const mir::Function& function, const Inst& inst, Trace& trace) {
  ScalarPlace& place = trace.place;
  const std::span<const Operand> uses = function.uses(inst);
  const auto holds = [&](const Operand& operand) { return covers(operand, place.reg); };
  if (!place.is_known || inst.pseudo != mir::Pseudo::none) return;
  const bool is_spill = inst.has(mir::InstFlag::spill) && inst.access_count != 0;
  if (trace.is_in_frame) {
    trace.is_in_frame = !(is_spill && inst.def_count == 0 && std::ranges::any_of(uses, holds));
    return;
  }
  if (std::ranges::none_of(function.defs(inst), holds)) return;
  if ((inst.opcode == Opcode::s_mov_b32 || inst.opcode == Opcode::s_mov_b64) && uses[0].is_reg()) {
    place.reg = static_cast<isa::Reg>(uses[0].id + place.reg - function.defs(inst)[0].id);
  } else if (inst.opcode == Opcode::v_readlane_b32 && uses[1].is_constant()) {
    place = {static_cast<isa::Reg>(uses[0].id), static_cast<uint8_t>(uses[1].id), true};
  } else if (inst.opcode == Opcode::v_writelane_b32 && uses[1].is_constant()) {
    if (uses[1].id == place.lane) place = {static_cast<isa::Reg>(uses[0].id), 0, uses[0].is_reg()};
  } else if (is_spill) {
    trace.is_in_frame = true;
  } else {
    place = {};
  }
}

}  // namespace

std::vector<FrameRow> trace_frame(const mir::Function& function, std::span<const uint32_t> ends) {
  if (function.info().kind != FunctionKind::callable) return {};
  std::vector<std::optional<Traces>> entries(function.blocks.size());
  std::vector<FrameRow> rows;
  // The second sweep finds the blocks that only a back edge leads on from.
  for (unsigned sweep = 0; sweep < 2; ++sweep) {
    rows.clear();
    size_t position = ends.size();
    for (auto block = static_cast<mir::BlockId>(function.blocks.size()); block-- > 0;) {
      std::optional<Traces> traces;
      for (const mir::BlockId successor : function.blocks[block].succs) traces = traces ? traces : entries[successor];
      const std::vector<Inst>& insts = function.blocks[block].insts;
      for (auto inst = insts.rbegin(); inst != insts.rend(); ++inst) {
        const auto in = [](unsigned reg) { return Trace{{static_cast<isa::Reg>(reg), 0, true}}; };
        if (inst->opcode == Opcode::s_setpc_b64) {
          const uint32_t address = function.uses(*inst)[0].id;
          traces = {in(mir::abi::stack_pointer), in(mir::abi::frame_pointer), in(address), in(address + 1)};
        }
        FrameRow row{--position == 0 ? 0 : ends[position - 1]};
        for (size_t part = 0; traces && part < traces->size(); ++part) {
          Trace& trace = (*traces)[part];
          step_back(function, *inst, trace);
          if (!trace.is_in_frame) row.places[part] = trace.place;
        }
        if (!rows.empty() && rows.back().places == row.places) rows.pop_back();
        if (rows.empty() || rows.back().offset != row.offset) rows.push_back(row);
      }
      entries[block] = traces;
    }
  }
  std::ranges::reverse(rows);
  return rows;
}

}  // namespace comber::emit

#include "regalloc/callee_saves.h"

#include <algorithm>
#include <bitset>
#include <utility>

#include "isa/opcodes.h"
#include "mir/convention.h"
#include "regalloc/spill_memory.h"
#include "support/bits.h"

namespace comber::regalloc {
namespace {

using isa::Opcode;
using mir::Inst;
using mir::Operand;
using mir::Pseudo;
using Registers = std::bitset<isa::reg::end>;

void add(Registers& set, RegisterRun run) {
  for (Location reg = run.first; reg < run.end(); ++reg) set[reg] = true;
}

void add(Registers& set, std::span<const Operand> operands) {
  for (const Operand& operand : operands) {
    if (operand.is_reg()) add(set, RegisterRun{operand.id, operand.count});
  }
}

/// Adds the registers that a call may change. A callee with the same convention preserves those that this function
/// must.
void add_changed_by_callee(Registers& set, const mir::Function& function, const Inst& call,
                           const mir::PassContext& context) {
  const isa::Processor& processor = *function.target.processor;
  const Program& program = *function.program;
  if (program.mixes_conventions) add(set, RegisterRun{isa::reg::s0, processor.sgprs});
  const Operand& target = function.uses(call)[0];
  if (target.kind != Operand::Kind::symbol) return;
  const uint32_t index = program.symbols[target.id].index;
  if (program.functions[index].convention != Convention::local) return;
  const mir::Resources* callee = index < context.finished.size() ? context.finished[index] : nullptr;
  const std::array<uint32_t, 3> counts = callee != nullptr
                                             ? std::array<uint32_t, 3>{callee->sgprs, callee->vgprs, callee->agprs}
                                             : clobbered_by(function, call, context);
  for (const isa::Bank bank : {isa::Bank::sgpr, isa::Bank::vgpr, isa::Bank::agpr})
    add(set, RegisterRun{first_register(bank), counts[static_cast<unsigned>(bank)]});
}

}  // namespace

CalleeSaves::CalleeSaves(mir::Function& function, const mir::PassContext& context) : function_(function) {
  const Convention convention = function.info().convention;
  if (convention == Convention::local) return;
  Registers changed;
  Registers exchanged;  // Arguments and results.
  for (const mir::Block& block : function.blocks) {
    for (const Inst& inst : block.insts) {
      add(inst.pseudo == Pseudo::entry ? exchanged : changed, function.defs(inst));
      if (inst.pseudo == Pseudo::ret) add(exchanged, function.uses(inst));
      if (inst.pseudo == Pseudo::call) add_changed_by_callee(changed, function, inst, context);
    }
  }
  if (function.stack_buffer != mir::abi::stack_buffer) add(changed, RegisterRun{function.stack_buffer, 4});
  for (Location reg = 0; reg < isa::reg::end; ++reg) {
    const bool is_result = reg >= isa::reg::v0 && exchanged[reg];
    if (changed[reg] && !is_result && mir::abi::is_callee_saved(function.target, convention, reg))
      (reg < isa::reg::v0 ? scalars_ : vectors_).push_back(reg);
  }
  if (!scalars_.empty()) {
    carrier_ = isa::reg::v0;
    while (exchanged[carrier_] || mir::abi::is_callee_saved(function.target, convention, carrier_)) ++carrier_;
  }
  const size_t dwords = vectors_.size() + divide_up(scalars_.size(), function.target.wave_size);
  if (dwords != 0) area_ = grow_frame(function, 4 * dwords);
}

void CalleeSaves::move_carrier(bool is_store, uint32_t offset, std::vector<Inst>& code) const {
  const Operand exec = Operand::reg(isa::reg::exec, function_.target.mask_dwords());
  for (unsigned half = 0; half < 2; ++half) {
    access_frame(function_, is_store, carrier_, offset, code);
    code.push_back(function_.make({.opcode = exec.count == 2 ? Opcode::s_not_b64 : Opcode::s_not_b32}, {exec}, {exec}));
  }
}

void CalleeSaves::move(bool is_store, std::vector<Inst>& code) const {
  uint32_t offset = area_;
  for (const Location reg : vectors_) access_frame(function_, is_store, reg, std::exchange(offset, offset + 4), code);
  const unsigned lanes = function_.target.wave_size;
  const Operand carrier = Operand::reg(carrier_);
  for (size_t first = 0; first < scalars_.size(); first += lanes, offset += 4) {
    if (!is_store) move_carrier(false, offset, code);
    for (unsigned i = 0; i < lanes && first + i < scalars_.size(); ++i) {
      const Operand scalar = Operand::reg(scalars_[first + i]);
      const Operand lane = Operand::constant(i);
      const Inst inst{.opcode = is_store ? Opcode::v_writelane_b32 : Opcode::v_readlane_b32,
                      .flags = mir::InstFlag::spill};
      code.push_back(is_store ? function_.make(inst, {carrier}, {scalar, lane, carrier})
                              : function_.make(inst, {scalar}, {carrier, lane}));
    }
    if (is_store) move_carrier(true, offset, code);
  }
}

}  // namespace comber::regalloc

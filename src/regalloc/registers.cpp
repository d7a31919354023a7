#include "regalloc/registers.h"

#include <algorithm>
#include <bitset>

namespace comber::regalloc {
namespace {

uint32_t shared(RegisterRun a, RegisterRun b) {
  const Location first = std::max(a.first, b.first);
  const Location end = std::min(a.end(), b.end());
  return end > first ? end - first : 0;
}

}  // namespace

void RegisterFile::reserve(RegisterRun run) {
  for (Location reg = run.first; reg < run.end(); ++reg) {
    if (std::any_of(reserved.begin(), reserved.end(), [&](RegisterRun taken) { return shared(taken, {reg, 1}) != 0; }))
      continue;
    const bool continues = !reserved.empty() && reserved.back().end() == reg && bank_at(reg - 1) == bank_at(reg);
    if (!continues) reserved.push_back({reg, 0});
    ++reserved.back().count;
  }
}

uint32_t RegisterFile::usable(RegisterRun run) const {
  const isa::Bank bank = bank_at(run.first);
  run.count = shared(run, {first_register(bank), limit(bank)});
  uint32_t count = run.count;
  for (const RegisterRun& taken : reserved) count -= shared(run, taken);
  return count;
}

mir::Operand dword_of(const mir::Operand& operand, unsigned index) {
  if (operand.is_value()) return mir::Operand::value(operand.id + index);
  if (operand.is_reg()) return mir::Operand::reg(operand.id + index);
  if (!operand.is_constant()) return mir::Operand::undef();
  if (operand.count > 2) return mir::Operand::constant(operand.id);
  return mir::Operand::constant(static_cast<uint32_t>(operand.constant_bits() >> (32 * index)));
}

std::array<uint32_t, 3> clobbered_by(const mir::Function& function, const mir::Inst& call,
                                     const mir::PassContext& context) {
  const mir::Operand& target = function.uses(call)[0];
  const mir::Resources* callee = nullptr;
  if (target.kind == mir::Operand::Kind::symbol) {
    const uint32_t index = function.program->symbols[target.id].index;
    if (index < context.finished.size()) callee = context.finished[index];
    if (callee != nullptr && function.program->functions[index].recursive) callee = nullptr;
  }
  const isa::Processor& processor = *function.target.processor;
  if (callee == nullptr || callee->calls_outside) return {processor.sgprs, processor.vgprs, processor.agprs};
  return {std::max<uint32_t>(callee->sgprs, mir::abi::return_address + 2), callee->vgprs, callee->agprs};
}

void reserve_assembly_state(const mir::Function& function, RegisterFile& file) {
  if (function.statements.empty()) return;
  std::bitset<isa::reg::end> given;
  std::bitset<isa::reg::end> state;
  const auto for_each_register = [](std::span<const mir::Operand> operands, auto visit) {
    for (const mir::Operand& operand : operands) {
      for (unsigned i = 0; operand.is_reg() && i < operand.count; ++i) visit(operand.id + i);
    }
  };
  for (const mir::Block& block : function.blocks) {
    for (const mir::Inst& inst : block.insts) {
      const bool is_statement = inst.pseudo == mir::Pseudo::assembly;
      if (is_statement) {
        for_each_register(function.uses(inst), [&](Location reg) {
          state[reg] = state[reg] || !given[reg];
          given[reg] = false;
        });
      }
      for_each_register(function.defs(inst),
                        [&](Location reg) { given[reg] = inst.pseudo == mir::Pseudo::reg_sequence; });
    }
  }
  for (Location reg = 0; reg < isa::reg::end; ++reg) {
    if (state[reg] && is_register_on(file.side, reg) && reg - isa::reg::vcc >= 2) file.reserve({reg, 1});
  }
}

void count_registers(const mir::Function& function, mir::Resources& resources) {
  std::array<Location, 3> ends = {isa::reg::s0, isa::reg::v0, isa::reg::a0};
  bool uses_vcc = false;
  for (const mir::Block& block : function.blocks) {
    for (const mir::Inst& inst : block.insts) {
      const mir::Operand* operand = function.operands.data() + inst.first_operand;
      for (const mir::Operand* end = operand + inst.def_count + inst.use_count; operand != end; ++operand) {
        if (!operand->is_reg()) continue;
        if (operand->id >= isa::reg::vcc && operand->id < isa::reg::v0) {
          uses_vcc = uses_vcc || operand->id < isa::reg::ttmp0;
          continue;
        }
        Location& bank_end = ends[static_cast<unsigned>(bank_at(operand->id))];
        bank_end = std::max(bank_end, operand->id + operand->count);
      }
    }
  }
  resources.sgprs = static_cast<uint16_t>(ends[0]);
  resources.vgprs = static_cast<uint16_t>(ends[1] - isa::reg::v0);
  resources.agprs = static_cast<uint16_t>(ends[2] - isa::reg::a0);
  resources.uses_vcc = uses_vcc;
}

}  // namespace comber::regalloc

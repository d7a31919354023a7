#include "check/listing.h"

#include <algorithm>
#include <optional>

#include "isa/codec.h"
#include "isa/features.h"
#include "isa/opcodes.h"

namespace comber::check {
namespace {

using isa::Effect;
using isa::Opcode;

/// Where half registers exist, a 16-bit operand leaves the other half alone.
uint8_t halves_of(const isa::Target& target, const isa::Instruction& instruction, unsigned slot) {
  if (!target.has(isa::Feature::true16)) return 3;
  const isa::Row& row = isa::row(instruction.opcode);
  const isa::Operand& operand = instruction.operands[slot];
  if (isa::is_vector_alu(row.unit)) {
    const isa::ValueType type = row.slots[slot].type;
    const bool is_half = type == isa::ValueType::b16 || type == isa::ValueType::f16 || type == isa::ValueType::bf16;
    return !is_half || row.format == isa::Format::vop3p ? 3 : has_any(operand.mods, isa::OperandMod::op_sel) ? 2 : 1;
  }
  if (row.access_bytes == 0 || row.access_bytes > 2) return 3;
  const bool is_last = slot + 1 == unsigned{instruction.def_count} + instruction.use_count;
  const bool is_data = row.has(Effect::stores) ? is_last : row.has(Effect::tied_result) && (slot == 0 || is_last);
  return !is_data || row.has(Effect::to_lds | Effect::from_lds) ? 3
         : isa::name(instruction.opcode).ends_with("_hi")       ? 2
                                                                : 1;
}

void note_registers(const isa::Target& target, Step& step) {
  const isa::Instruction& instruction = step.instruction;
  for (unsigned i = 0; i < unsigned{instruction.def_count} + instruction.use_count; ++i) {
    const isa::Operand& operand = instruction.operands[i];
    if (operand.kind != isa::Operand::Kind::reg || operand.reg == isa::reg::null) continue;
    step.registers[i] = {operand.reg, operand.count,
                         operand.reg >= isa::reg::v0 ? halves_of(target, instruction, i) : uint8_t{3}};
  }
}

void decode_steps(std::span<const uint32_t> code, uint64_t address, Listing& listing) {
  uint8_t vgpr_msb = 0;
  for (size_t at = 0; at < code.size();) {
    const isa::Decoded decoded = isa::decode(listing.target, code.subspan(at));
    if (decoded.dwords == 0) listing.steps.push_back({.address = address + 4 * at});
    for (unsigned i = 0; decoded.dwords != 0 && i < decoded.count; ++i) {
      Step& step = listing.steps.emplace_back(Step{decoded.instructions[i], address + 4 * at});
      if (vgpr_msb != 0) isa::apply_vgpr_msb(step.instruction, vgpr_msb);
      if (step.instruction.opcode == Opcode::s_set_vgpr_msb) vgpr_msb = step.immediate() & 0xff;
      note_registers(listing.target, step);
    }
    at += std::max<size_t>(decoded.dwords, 1);
  }
}

/// The target of `s_getpc_b64; s_add_u32; s_addc_u32; s_setpc_b64`, the way to branch far.
std::optional<uint64_t> far_target(const std::vector<Step>& steps, uint32_t jump) {
  constexpr uint32_t longest_sequence = 8;
  const Registers pair = steps[jump].read()[0];
  int64_t distance = 0;
  for (uint32_t i = jump; i-- > 0 && jump - i <= longest_sequence;) {
    const isa::Instruction& instruction = steps[i].instruction;
    if (instruction.def_count == 0 || steps[i].written()[0].first != pair.first) continue;
    if (instruction.opcode == Opcode::s_getpc_b64) return steps[i].address + 4 + distance;
    const bool adds = instruction.opcode == Opcode::s_add_u32 || instruction.opcode == Opcode::s_add_nc_u64;
    if ((!adds && instruction.opcode != Opcode::s_sub_u32) || instruction.use(1).kind != isa::Operand::Kind::constant)
      return {};
    distance += (adds ? 1 : -1) * int64_t{static_cast<int32_t>(instruction.use(1).value)};
  }
  return {};
}

/// The step that a branch leads to, if that is known and in this function.
uint32_t branch_target(const std::vector<Step>& steps, uint32_t index) {
  const Step& step = steps[index];
  std::optional<uint64_t> target;
  if (step.instruction.opcode == Opcode::s_setpc_b64) {
    target = far_target(steps, index);
  } else if (step.instruction.opcode == Opcode::s_add_pc_i64 && index + 1 < steps.size()) {
    target = steps[index + 1].address + step.instruction.use(0).value;
  } else if (step.row().format == isa::Format::sopp && step.instruction.use_count != 0) {
    target = step.address + 4 + 4 * int64_t{static_cast<int16_t>(step.immediate())};
  }
  if (!target) return nowhere;
  const auto found = std::lower_bound(steps.begin(), steps.end(), *target,
                                      [](const Step& other, uint64_t address) { return other.address < address; });
  return found != steps.end() && found->address == *target ? static_cast<uint32_t>(found - steps.begin()) : nowhere;
}

bool branches(const Step& step) { return step.row().has(Effect::jumps) && !is_call(step); }
bool ends_flow(const Step& step) {
  return step.instruction.opcode == Opcode::invalid || (step.row().has(Effect::ends_flow) && !is_call(step));
}

void find_blocks(Listing& listing) {
  const std::vector<Step>& steps = listing.steps;
  std::vector<uint32_t> block_at(steps.size() + 1, nowhere);
  block_at[0] = 0;
  for (uint32_t i = 0; i < steps.size(); ++i) {
    if (branches(steps[i]) || ends_flow(steps[i])) block_at[i + 1] = 0;
    if (const uint32_t target = branches(steps[i]) ? branch_target(steps, i) : nowhere; target != nowhere)
      block_at[target] = 0;
  }
  block_at.back() = nowhere;
  for (uint32_t i = 0; i < steps.size(); ++i) {
    if (block_at[i] != nowhere) {
      block_at[i] = static_cast<uint32_t>(listing.blocks.size());
      listing.blocks.push_back({.first = i});
    }
    listing.blocks.back().end = i + 1;
  }
  for (Block& block : listing.blocks) {
    const uint32_t last = block.end - 1;
    const uint32_t target = branches(steps[last]) ? branch_target(steps, last) : nowhere;
    block.successors = {target != nowhere ? block_at[target] : nowhere,
                        ends_flow(steps[last]) ? nowhere : block_at[block.end]};
  }
}

}  // namespace

bool is_call(const Step& step) {
  return step.instruction.opcode == Opcode::s_swappc_b64 || step.instruction.opcode == Opcode::s_call_b64;
}

bool writes_exec(const Step& step) {
  return step.row().has(Effect::writes_exec) ||
         std::ranges::any_of(step.written(), [](const Registers& r) { return r.overlaps({isa::reg::exec, 2}); });
}

bool waits_for(const Step& step, isa::Dependency dependency) {
  return step.instruction.opcode == Opcode::s_waitcnt_depctr &&
         isa::dependency_wait(static_cast<uint16_t>(step.immediate()), dependency) == 0;
}

isa::WaitCounts counts_awaited(const isa::Target& target, const Step& step) {
  const isa::Instruction& instruction = step.instruction;
  if (step.row().unit != isa::Unit::control || !isa::is_counter_wait(instruction.opcode)) return {};
  return isa::unpack_wait(target, instruction.opcode, instruction.use_count != 0 ? step.immediate() : 0);
}

void decode_function(std::span<const uint32_t> code, uint64_t address, Listing& listing) {
  listing.steps.clear();
  listing.blocks.clear();
  listing.steps.reserve(code.size());
  decode_steps(code, address, listing);
  find_blocks(listing);
}

}  // namespace comber::check

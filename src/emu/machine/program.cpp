#include "emu/machine/program.h"

#include <algorithm>
#include <cstring>

#include "emu/machine/wave.h"
#include "emu/ops/bind.h"
#include "isa/codec.h"
#include "isa/features.h"
#include "isa/printer.h"
#include "object/source_places.h"
#include "support/error.h"

namespace comber::emu {
namespace {

namespace reg = isa::reg;
using isa::Effect;
constexpr size_t longest_instruction = 5;  // Dwords.

/// `window` is M0: the index in bits 0 to 7, and in bits 12 to 15 which of three sources and the result take it.
void apply_register_index(isa::Instruction& instruction, uint32_t window) {
  const isa::Row& row = isa::row(instruction.opcode);
  if (!isa::is_vector_alu(row.unit)) return;
  for (unsigned slot = 0; slot < instruction.def_count + instruction.use_count; ++slot) {
    const bool is_tied = row.has(Effect::tied_result) && slot + 1 == instruction.def_count + instruction.use_count;
    const unsigned bit = slot < instruction.def_count || is_tied ? 15 : 12 + slot - instruction.def_count;
    isa::Operand& operand = instruction.operands[slot];
    if (is_vector(operand) && (window >> bit & 1) != 0) operand.reg += window & 0xff;
  }
}

uint8_t halves_touched(const isa::Target& target, const Step& step, unsigned slot) {
  const isa::Operand& operand = step.instruction.operands[slot];
  const bool is_result = slot < step.instruction.def_count;
  if (!is_vector(operand) || operand.count != 1) return RegisterUse::whole;
  if (!isa::is_vector_alu(step.row->unit)) {
    const bool keeps_rest = target.sramecc == isa::Setting::unsupported || target.sramecc == isa::Setting::off;
    const bool is_data = is_result ? keeps_rest : slot + 1 == step.instruction.def_count + step.instruction.use_count;
    if (!is_data) return RegisterUse::whole;
    if (step.memory.half == MemoryOp::Half::high) return RegisterUse::high_half;
    const bool is_short_store = step.memory.kind == MemoryOp::Kind::store && step.memory.bytes <= 2;
    return step.memory.half == MemoryOp::Half::low || is_short_store ? RegisterUse::low_half : RegisterUse::whole;
  }
  const isa::ValueType type = step.row->slots[slot].type;
  const bool is_half = type == isa::ValueType::b16 || type == isa::ValueType::f16 || type == isa::ValueType::bf16;
  if (!is_half || !target.has(isa::Feature::true16) || step.row->format == isa::Format::vop3p)
    return RegisterUse::whole;
  return has_mod(operand, isa::OperandMod::op_sel) ? RegisterUse::high_half : RegisterUse::low_half;
}

/// Appends the registers of `part` to those of `step`, results first.
void list_registers(const isa::Target& target, const Step& part, Step& step) {
  const isa::Instruction& instruction = part.instruction;
  // A load that keeps half of its result does not read that half at issue.
  const bool skips_last = part.row->has(Effect::tied_result) && part.memory.half != MemoryOp::Half::neither;
  for (unsigned slot = 0; slot < instruction.def_count + instruction.use_count - (skips_last ? 1U : 0U); ++slot) {
    const isa::Operand& operand = instruction.operands[slot];
    if (!is_register(operand) || operand.reg == reg::null) continue;
    step.registers.at(step.register_count++) = {operand.reg, operand.count, halves_touched(target, part, slot),
                                                slot < instruction.def_count};
  }
  if (part.row->has(Effect::reads_vcc)) {
    step.registers.at(step.register_count++) = {reg::vcc, static_cast<uint8_t>(target.mask_dwords())};
  }
}

}  // namespace

Program::Program(const isa::Target& target, Code code, RegisterLimits limits)
    : target_(target), code_(code), limits_(limits), by_dword_(code.bytes.size() / 4) {}

void Program::check_limits(const RegisterUse& use) const {
  if (use.first >= reg::vcc && use.first < reg::v0) return;
  const auto [first, count, bank] = use.first >= reg::a0   ? std::tuple(reg::a0, limits_.agprs, "AGPRs")
                                    : use.first >= reg::v0 ? std::tuple(reg::v0, limits_.vgprs, "VGPRs")
                                                           : std::tuple(reg::s0, limits_.sgprs, "SGPRs");
  if (use.first + use.count > first + count) {
    fail("{} is out of bounds: the kernel's descriptor asks for {} {}", register_name(use.first + use.count - 1), count,
         bank);
  }
}

Step& Program::add_step(const isa::Instruction& instruction, uint64_t address, uint32_t window) {
  Step& step = steps_.emplace_back();
  step.instruction = instruction;
  step.row = &isa::row(instruction.opcode);
  step.name = isa::name(instruction.opcode);
  step.id = steps_.size() - 1;
  step.address = address;
  step.window = window;
  if (window != 0 && target_.has(isa::Feature::vgpr_msb)) {
    isa::apply_vgpr_msb(step.instruction, window);
  } else if (window != 0) {
    apply_register_index(step.instruction, window);
  }
  if (!bind(target_, step)) fail("{}: the emulator does not implement this instruction", describe(step));
  return step;
}

void Program::prepare(Step& step) const {
  list_registers(target_, step, step);
  if (step.partner != nullptr) {
    list_registers(target_, *step.partner, step);
    step.run = run_dual;
  }
  step.touches_all_lanes =
      step.row->unit == isa::Unit::matrix || is_dpp(step.instruction.form) ||
      (isa::is_vector_alu(step.row->unit) && step.row->has(Effect::cross_lane | Effect::ignores_exec));
  try {
    for (unsigned index = 0; index < step.register_count; ++index) check_limits(step.registers[index]);
  } catch (const Error& error) {
    fail("{}: {}", describe(step), error.what());
  }
}

const Step& Program::find_or_decode(uint64_t address, uint32_t window) {
  const uint64_t index = std::rotr(address - code_.address, 2);
  if (index >= by_dword_.size()) fail("execution leaves the code, for address {:#x}", address - code_.load_bias);
  Step** link = &by_dword_[index];
  for (; *link != nullptr; link = &(*link)->other_window) {
    if ((*link)->window == window) return **link;
  }

  std::array<uint32_t, longest_instruction> words{};
  const size_t available = std::min(words.size(), by_dword_.size() - index);
  std::memcpy(words.data(), &code_.bytes[index * 4], available * 4);
  const isa::Decoded decoded = isa::decode(target_, {words.data(), available});
  if (decoded.dwords == 0) {
    fail("the word {:#010x} at {:#x} is no instruction of {}", words[0], address - code_.load_bias,
         target_.processor->name);
  }
  Step& step = add_step(decoded.instructions[0], address, window);
  step.bytes = decoded.dwords * 4;
  if (decoded.count == 2) step.partner = &add_step(decoded.instructions[1], address, window);
  prepare(step);
  if (code_.hazards != nullptr) step.hazards = code_.hazards->at(offset(step));
  *link = &step;
  return step;
}

const Step& Program::fetch_slowly(uint64_t address, uint32_t window) {
  try {
    return find_or_decode(address, window);
  } catch (const Error& error) {
    throw Undecodable{error.what()};
  }
}

std::string Program::text(const Step& step) const {
  std::string text;
  isa::print(target_, step.instruction, text);
  if (step.partner != nullptr) text += " :: " + this->text(*step.partner);
  return text;
}

std::string Program::describe(const Step& step) const {
  const std::string place = code_.object != nullptr ? object::source_place(*code_.object, offset(step)) : "";
  return fmt::format("`{}` at {:#x}{}", text(step), offset(step), place.empty() ? "" : " (" + place + ")");
}

}  // namespace comber::emu

// Exports, interpolation and parameter loads.
#include <cmath>
#include <cstring>

#include "emu/machine/machine.h"
#include "emu/ops/bind.h"
#include "emu/shader/pipeline.h"
#include "isa/opcodes.h"
#include "support/bits.h"
#include "support/error.h"

namespace comber::emu {
namespace {

using isa::Opcode;
using isa::OperandMod;

// An attribute's values, in the order of a launch and of a quad's lanes.
constexpr unsigned p0 = 0, p10 = 1, p20 = 2;

Pipeline& pipeline_of(const Wave& wave) {
  if (wave.machine.pipeline == nullptr) fail("only a shader has attributes and exports");
  return *wave.machine.pipeline;
}

double flushed(double value, bool is_half) {
  return std::abs(value) < (is_half ? 0x1p-14 : 0x1p-126) ? std::copysign(0.0, value) : value;
}

double real(const Wave& wave, uint32_t bits, bool is_half, bool high = false) {
  const double value = is_half ? f16_format.decode(high ? bits >> 16 : bits) : f32_format.decode(bits);
  return wave.mode.flushes_inputs(!is_half) ? flushed(value, is_half) : value;
}

double source(const Wave& wave, const Step& step, unsigned index, unsigned lane) {
  const isa::Operand& operand = step.use(index);
  double value = real(wave, wave.vgpr(operand.reg)[lane], step.row->slots[1 + index].type == isa::ValueType::f16,
                      has_mod(operand, OperandMod::op_sel));
  if (has_mod(operand, OperandMod::abs)) value = std::abs(value);
  return has_mod(operand, OperandMod::neg) ? -value : value;
}

/// `a * b + c`, rounded once. The product is exact in a double, and the sum is made odd where it is not.
uint32_t multiply_add(const Wave& wave, const Step& step, double a, double b, double c, uint32_t old) {
  const double product = a * b;
  double sum = product + c;
  const double error = (product - (sum - (sum - product))) + (c - (sum - product));
  if (std::isfinite(sum) && error != 0 && (std::bit_cast<uint64_t>(sum) & 1) == 0)
    sum = std::nextafter(sum, error * HUGE_VAL);
  sum *= std::array{1.0, 2.0, 4.0, 0.5}[step.modifiers().omod];
  if (step.has(isa::Flag::clamp)) sum = sum > 0 ? std::min(sum, 1.0) : 0;
  const bool is_half = step.row->slots[0].type == isa::ValueType::f16;
  const Rounding rounding = contains(step.name, "_rtz") ? Rounding::toward_zero : wave.mode.rounding(!is_half);
  const FloatFormat& format = is_half ? f16_format : f32_format;
  uint32_t bits = format.encode(sum, rounding);
  if (wave.mode.flushes_results(!is_half)) bits = format.encode(flushed(format.decode(bits), is_half));
  if (!is_half) return bits;
  return has_mod(step.def(0), OperandMod::op_sel) ? (old & 0xffff) | bits << 16 : (old & 0xffff0000) | bits;
}

void move_parameter(Wave& wave, const Step& step) {
  const auto values = pipeline_of(wave).parameters(wave, isa::Attribute::of(step.modifiers()));
  for (const unsigned lane : EachLane{wave.exec()})
    wave.vgpr(step.def(0).reg)[lane] = values[std::array{p10, p20, p0}[step.use(0).value]];
}

void interpolate_from_lds(Wave& wave, const Step& step) {
  const isa::Attribute attribute = isa::Attribute::of(step.modifiers());
  const auto values = pipeline_of(wave).parameters(wave, attribute);
  const auto parameter = [&](unsigned which) {
    return real(wave, values[which], step.name.ends_with("f16"), attribute.high);
  };
  const bool is_first = step.name.starts_with("v_interp_p1");
  for (const unsigned lane : EachLane{wave.exec()}) {
    double addend = step.instruction.use_count == 2 ? source(wave, step, 1, lane) : parameter(p0);
    if (step.instruction.opcode == Opcode::v_interp_p1lv_f16)
      addend = real(wave, wave.vgpr(step.use(1).reg)[lane], true, attribute.high);
    uint32_t& result = wave.vgpr(step.def(0).reg)[lane];
    result = multiply_add(wave, step, parameter(is_first ? p10 : p20), source(wave, step, 0, lane), addend, result);
  }
}

/// It reads the lanes of its quad whether they are on or not.
void interpolate_in_registers(Wave& wave, const Step& step) {
  const bool is_first = step.name.starts_with("v_interp_p10");
  Lanes results = wave.vgpr(step.def(0).reg);
  for (const unsigned lane : EachLane{wave.exec()}) {
    const unsigned quad = lane & ~3U;
    results[lane] =
        multiply_add(wave, step, source(wave, step, 0, quad + (is_first ? p10 : p20)), source(wave, step, 1, lane),
                     source(wave, step, 2, is_first ? quad + p0 : lane), results[lane]);
  }
  wave.vgpr(step.def(0).reg) = results;
}

void count_load(Wave& wave, const Step& step) {
  wave.counters.issue(Counter::exports, {.step = &step, .lanes = wave.exec(), .order = Order::parameter});
}

/// Only lanes that are on are written, which is the least that the manuals and the compilers count on.
void load_parameter(Wave& wave, const Step& step) {
  const auto values = pipeline_of(wave).parameters(wave, isa::Attribute::of(step.modifiers()));
  for (const unsigned lane : EachLane{wave.exec()})
    wave.vgpr(step.def(0).reg)[lane] = lane % 4 < values.size() ? values[lane % 4] : 0;
  count_load(wave, step);
}

/// m0 holds an address, and from bit 16 the size's logarithm and whether it is signed.
void load_direct(Wave& wave, const Step& step) {
  const uint32_t address = wave.m0() & 0xffff;
  const unsigned bytes = 1U << std::min(wave.m0() >> 16 & 3, 2U);
  if (address + bytes > wave.group.lds.bytes.size()) fail("LDS address {} is out of bounds", address);
  uint32_t value = 0;
  std::memcpy(&value, &wave.group.lds.bytes[address], bytes);
  if ((wave.m0() >> 18 & 1) != 0) value = sign_extend(value, 8 * bytes);
  for (const unsigned lane : EachLane{wave.exec()}) wave.vgpr(step.def(0).reg)[lane] = value;
  count_load(wave, step);
}

}  // namespace

bool bind_graphics(Step& step) {
  const Opcode opcode = step.instruction.opcode;
  switch (step.row->format) {
    case isa::Format::exp: step.run = [](Wave& wave, const Step& own) { pipeline_of(wave).receive(wave, own); }; break;
    case isa::Format::vintrp:
      step.run = opcode == Opcode::v_interp_mov_f32 ? move_parameter : interpolate_from_lds;
      break;
    case isa::Format::vinterp: step.run = interpolate_in_registers; break;
    default: step.run = opcode == Opcode::lds_param_load ? load_parameter : load_direct; step.order = Order::parameter;
  }
  return true;
}

}  // namespace comber::emu

// Scalar loads, and the other instructions of their format.
#include <cstring>

#include "emu/machine/machine.h"
#include "emu/ops/access.h"
#include "emu/ops/bind.h"
#include "isa/features.h"
#include "support/bits.h"
#include "support/error.h"

namespace comber::emu {
namespace {

using Dwords = std::array<uint32_t, 16>;

uint64_t offset_of(const Wave& wave, const Step& step) {
  return wave.scalar(step.use(1)) * (step.has(isa::Flag::scale_offset) ? step.memory.bytes : 1) +
         step.modifiers().immediate;
}

/// Hardware ignores the low bits of the address, which no compiler means.
void read(Accessor& memory, uint64_t address, unsigned size, Dwords& data, unsigned dword) {
  if (address % std::min(size, 4U) != 0) fail("its address {:#x} is misaligned for a scalar load", address);
  memory.read({address, Location::Space::global}, size, reinterpret_cast<uint8_t*>(&data[dword]), dword);
}

void finish(Wave& wave, const Step& step, Dwords data, Events events = {}) {
  const isa::Operand& result = step.def(0);
  if (step.memory.is_signed) data[0] = sign_extend(data[0], step.memory.bytes * 8);
  if (is_present(result)) std::memcpy(&wave.sgprs[result.reg], data.data(), size_t{result.count} * 4);
  wave.counters.issue(Counter::scalar, {.step = &step, .lanes = 1, .events = events});
}

void load(Wave& wave, const Step& step) {
  Dwords data{};
  Accessor memory(wave, step);
  read(memory, wave.scalar(step.use(0)) + offset_of(wave, step), step.memory.bytes, data, 0);
  finish(wave, step, data, memory.events());
}

void load_from_buffer(Wave& wave, const Step& step) {
  const uint64_t low = wave.pair(step.use(0).reg);
  const uint64_t high = wave.pair(step.use(0).reg + 2);
  const bool is_wide = wave.target.has(isa::Feature::wide_buffer_records);
  const uint64_t size = is_wide ? low >> 57 | (high & low_mask(38)) << 7
                                : (high & low_mask(32)) * std::max<uint64_t>(low >> 48 & low_mask(14), 1);
  const unsigned piece = std::min<unsigned>(step.memory.bytes, 4);
  Dwords data{};
  Accessor memory(wave, step);
  for (unsigned dword = 0; dword < step.def(0).count; ++dword) {
    const uint64_t offset = offset_of(wave, step) + uint64_t{dword} * 4;
    if (offset < size) read(memory, (low & low_mask(is_wide ? 57 : 48)) + offset, piece, data, dword);
  }
  finish(wave, step, data, memory.events());
}

void read_clock(Wave& wave, const Step& step) {
  const uint64_t time = wave.machine.report.instructions;
  finish(wave, step, {static_cast<uint32_t>(time), static_cast<uint32_t>(time >> 32)});
}

}  // namespace

bool bind_scalar_memory(Step& step) {
  const std::string_view name = step.name;
  step.memory = parse_data_type(name, MemoryOp::Kind::load, step.row->access_bytes);
  step.run = nullptr;
  if (name.starts_with("s_load_")) step.run = load;
  if (name.starts_with("s_buffer_load_")) step.run = load_from_buffer;
  if (name.ends_with("time")) step.run = read_clock;
  if (name.starts_with("s_dcache") || name == "s_gl1_inv" || contains(name, "prefetch") || contains(name, "probe")) {
    step.run = [](Wave& wave, const Step& own) { wave.machine.coherence.control_caches(wave, own); };
  }
  return step.run != nullptr;
}

}  // namespace comber::emu

// Branches, calls, waits, messages and hardware registers.
#include "emu/machine/machine.h"
#include "emu/ops/bind.h"
#include "emu/ops/bit_math.h"
#include "emu/ops/waits.h"
#include "isa/features.h"
#include "program/hardware_field.h"
#include "support/error.h"

namespace comber::emu {
namespace {

namespace reg = isa::reg;
using S = const Step&;

uint32_t immediate(const Step& step) { return step.instruction.uses().back().value & 0xffff; }

void branch_if(Wave& wave, const Step& step, bool condition) {
  if (condition) wave.pc += sign_extend(step.use(0).value, 16) * 4;
}

void call(Wave& wave, const Step& step, uint64_t destination) {
  wave.set_scalar(step.def(0), wave.pc);
  wave.pc = destination;
}

void wait(Wave& wave, const Step& step) {
  const WaitLimits limits = decode_wait(wave.target, step);
  for (unsigned counter = 0; counter < counter_count; ++counter) {
    const unsigned most_left = limits.most_left[counter];
    if (most_left != WaitLimits::no_limit) wave.counters.wait(static_cast<Counter>(counter), most_left);
  }
}

namespace hwreg {
constexpr unsigned status = 2, memory_bases = 15, flat_scratch = 20, cycles = 29, cycles_high = 30;
}

/// Where the emulator keeps the field's register, if it does.
uint32_t* storage_of(Wave& wave, HardwareField field) {
  if (field.is_mode()) return &wave.mode.bits;
  const bool is_scratch = wave.target.processor->generation >= 10 && field.id / 2 == hwreg::flat_scratch / 2;
  return is_scratch ? &wave.sgprs[reg::flat_scratch + field.id % 2] : nullptr;
}

/// SHADER_CYCLES, of the chips that have it: 20 bits, or 64 in two registers.
uint32_t cycle_counter(const Wave& wave, unsigned id) {
  const uint64_t clock = wave.machine.report.instructions;
  if (wave.target.has(isa::Feature::wide_cycle_counter)) return id == hwreg::cycles ? clock : clock >> 32;
  return id == hwreg::cycles && wave.target.processor->generation >= 10 ? clock & low_mask(20) : 0;
}

/// Registers that say where the wave runs read as zero.
void get_register(Wave& wave, const Step& step) {
  const auto field = HardwareField::decode(step.use(0).value);
  const uint32_t* stored = storage_of(wave, field);
  uint32_t value = stored != nullptr ? *stored : 0;
  if (field.id == hwreg::status && wave.scc()) value = 1;
  if (field.id == hwreg::memory_bases) value = pack_halves(private_aperture >> 48, shared_aperture >> 48);
  if (field.id == hwreg::cycles || field.id == hwreg::cycles_high) value = cycle_counter(wave, field.id);
  wave.set_scalar(step.def(0), extract_unsigned(value, field.offset, field.width));
}

void set_register(Wave& wave, const Step& step) {
  const auto field = HardwareField::decode(step.use(0).value);
  const uint32_t value = wave.scalar(step.use(1));
  if (uint32_t* stored = storage_of(wave, field)) {
    *stored = insert_bits(*stored, value, field.offset, field.width);
  }
  // Whichever field of MODE is named, hardware takes the high bits of VGPR numbers from bits 12 to 19 of the value.
  if (field.is_mode() && wave.target.has(isa::Feature::vgpr_msb)) {
    wave.register_window = std::rotr(static_cast<uint8_t>(value >> 12), 2);
  }
}

/// Changes a field of M0, and turns indexing of VGPRs on or off.
void set_indexing(Wave& wave, bool on, uint32_t value, uint32_t field) {
  uint32_t& m0 = wave.sgprs[reg::m0];
  m0 = (m0 & ~field) | (value & field);
  wave.mode.bits = (wave.mode.bits & ~Mode::index_registers) | (on ? Mode::index_registers : 0);
  wave.register_window = on ? m0 & 0xf0ff : 0;
}

void move_relative(Wave& wave, const Step& step, uint32_t source_offset, uint32_t result_offset) {
  const auto shifted = [&](isa::Operand operand, uint32_t offset, bool written) {
    if (offset == 0) return operand;
    if (offset >= reg::vcc || operand.reg + offset >= reg::vcc) fail("M0 indexes beyond the SGPRs, by {}", offset);
    operand.reg += offset;
    const RegisterUse use{operand.reg, operand.count, RegisterUse::whole, written};
    wave.machine.program.check_limits(use);
    wave.counters.check(wave, step, use);
    return operand;
  };
  wave.set_scalar(shifted(step.def(0), result_offset, true), wave.scalar(shifted(step.use(0), source_offset, false)));
}

void read_clock(Wave& wave, const Step& step) { wave.set_scalar(step.def(0), wave.machine.report.instructions); }

void receive_message(Wave& wave, const Step& step) {
  read_clock(wave, step);
  wave.counters.issue(Counter::scalar, {.step = &step, .lanes = 1});
}

void trap(Wave&, const Step& step) {
  constexpr uint32_t debug_trap = 3;
  if (immediate(step) != debug_trap) fail("the kernel traps");
}

void yield(Wave& wave, const Step&) { wave.state = Wave::State::yielding; }
void do_nothing(Wave&, const Step&) {}

constexpr auto handlers = std::to_array<Named<Handler>>({
    {"branch", [](Wave& w, S s) { branch_if(w, s, true); }},
    {"cbranch_scc0", [](Wave& w, S s) { branch_if(w, s, !w.scc()); }},
    {"cbranch_scc1", [](Wave& w, S s) { branch_if(w, s, w.scc()); }},
    {"cbranch_vccz", [](Wave& w, S s) { branch_if(w, s, w.vcc() == 0); }},
    {"cbranch_vccnz", [](Wave& w, S s) { branch_if(w, s, w.vcc() != 0); }},
    {"cbranch_execz", [](Wave& w, S s) { branch_if(w, s, w.exec() == 0); }},
    {"cbranch_execnz", [](Wave& w, S s) { branch_if(w, s, w.exec() != 0); }},
    {"getpc_b64", [](Wave& w, S s) { w.set_scalar(s.def(0), w.pc); }},
    {"setpc_b64", [](Wave& w, S s) { w.pc = w.scalar(s.use(0)); }},
    {"add_pc_i64", [](Wave& w, S s) { w.pc += s.bytes == 8 ? sign_extend(s.use(0).value, 32) : w.scalar(s.use(0)); }},
    {"swappc_b64", [](Wave& w, S s) { call(w, s, w.scalar(s.use(0))); }},
    {"call_b64", [](Wave& w, S s) { call(w, s, w.pc + sign_extend(s.use(0).value, 16) * 4); }},
    {"endpgm", [](Wave& w, S) { w.group.end_wave(w); }},
    {"code_end", [](Wave&, S) { fail("execution runs past the end of the code"); }},
    {"trap", trap},
    {"sethalt", [](Wave&, S s) { immediate(s) == 0 ? void() : fail("the kernel halts"); }},
    {"sleep", yield},
    {"sleep_var", yield},
    {"monitor_sleep", yield},
    {"getreg_b32", get_register},
    {"setreg_b32", set_register},
    {"setreg_imm32_b32", set_register},
    {"round_mode", [](Wave& w, S s) { w.mode.bits = insert_bits(w.mode.bits, immediate(s), 0, 4); }},
    {"denorm_mode", [](Wave& w, S s) { w.mode.bits = insert_bits(w.mode.bits, immediate(s), 4, 4); }},
    {"set_vgpr_msb", [](Wave& w, S s) { w.register_window = immediate(s) & 0xff; }},
    {"set_gpr_idx_on",
     [](Wave& w, S s) { set_indexing(w, true, (w.scalar(s.use(0)) & 0xff) | immediate(s) << 12, 0xf0ff); }},
    {"set_gpr_idx_off", [](Wave& w, S) { set_indexing(w, false, 0, 0); }},
    {"set_gpr_idx_idx",
     [](Wave& w, S s) { set_indexing(w, w.mode.has(Mode::index_registers), w.scalar(s.use(0)), 0xff); }},
    {"set_gpr_idx_mode",
     [](Wave& w, S s) { set_indexing(w, w.mode.has(Mode::index_registers), immediate(s) << 12, 0xf000); }},
    {"movrels_b32", [](Wave& w, S s) { move_relative(w, s, w.m0(), 0); }},
    {"movrels_b64", [](Wave& w, S s) { move_relative(w, s, w.m0(), 0); }},
    {"movreld_b32", [](Wave& w, S s) { move_relative(w, s, 0, w.m0()); }},
    {"movreld_b64", [](Wave& w, S s) { move_relative(w, s, 0, w.m0()); }},
    {"movrelsd_2_b32", [](Wave& w, S s) { move_relative(w, s, w.m0() & 0x3ff, w.m0() >> 16 & 0x3ff); }},
    {"get_shader_cycles_u64", read_clock},
    {"sendmsg_rtn_b32", receive_message},
    {"sendmsg_rtn_b64", receive_message},
});

/// Instructions whose names start so change only timing, or state that a kernel cannot see.
constexpr auto without_effect = std::to_array<std::string_view>(
    {"nop", "delay_alu", "clause", "setprio", "inst_prefetch", "icache_inv", "sendmsg", "wakeup", "ttracedata",
     "incperflevel", "decperflevel", "version", "cbranch_cdbg"});

}  // namespace

bool bind_control(Step& step) {
  if (bind_barrier(step)) return true;
  const std::string_view name = step.name.substr(2);
  step.run = find_named(handlers, name).value_or(name.starts_with("wait") ? wait : nullptr);
  for (const std::string_view prefix : without_effect) {
    if (step.run == nullptr && name.starts_with(prefix)) step.run = do_nothing;
  }
  return step.run != nullptr;
}

}  // namespace comber::emu

// Instructions that move values between lanes, or between registers chosen at run time.
#include "emu/machine/machine.h"
#include "emu/ops/bind.h"
#include "emu/ops/lanes.h"
#include "support/error.h"

namespace comber::emu {
namespace {

using isa::Operand;
using isa::OperandMod;
using S = const Step&;

unsigned selected_lane(const Wave& wave, const Step& step) { return wave.scalar(step.use(1)) % wave.lane_count; }

void read_first_lane(Wave& wave, const Step& step) {
  wave.set_scalar(step.def(0), wave.lane_value(step.use(0), wave.exec() == 0 ? 0 : std::countr_zero(wave.exec())));
}

/// Each active lane takes the first source from lane `source_of(lane)`, whether that is active or not.
template <typename SourceOf>
void gather(Wave& wave, const Step& step, SourceOf source_of) {
  Lanes result = wave.vgpr(step.def(0).reg);
  for (const unsigned lane : EachLane{wave.exec()})
    result[lane] = wave.lane_value(step.use(0), source_of(lane) % wave.lane_count);
  wave.vgpr(step.def(0).reg) = result;
}

/// The first two op_sel bits mean fetch-inactive and bound control.
template <bool AcrossRows, bool Variable>
void permute_rows(Wave& wave, const Step& step) {
  const uint64_t readable = has_mod(step.use(0), OperandMod::op_sel) ? wave.all_lanes : wave.exec();
  const uint64_t selects = Variable ? 0 : wave.scalar(step.use(1)) | wave.scalar(step.use(2)) << 32;
  Lanes result = wave.vgpr(step.def(0).reg);
  for (const unsigned lane : EachLane{wave.exec()}) {
    const unsigned select = (Variable ? wave.lane_value(step.use(1), lane) : selects >> lane % 16 * 4) & 15;
    const unsigned from = ((lane & ~15U) ^ (AcrossRows ? 16 : 0)) + select;
    if ((readable >> from & 1) != 0) {
      result[lane] = wave.lane_value(step.use(0), from);
    } else if (has_mod(step.use(1), OperandMod::op_sel)) {
      result[lane] = 0;
    }
  }
  wave.vgpr(step.def(0).reg) = result;
}

/// The two registers that a swap exchanges.
std::pair<const Operand&, const Operand&> swapped(const Step& step) { return {step.def(0), step.def(1)}; }

/// Exchanges the first register's odd blocks of lanes with the second's even ones.
template <unsigned Block>
void swap_blocks(Wave& wave, const Step& step) {
  Lanes& first = wave.vgpr(swapped(step).first.reg);
  Lanes& second = wave.vgpr(swapped(step).second.reg);
  const Lanes old_first = first;
  const Lanes old_second = second;
  for (const unsigned lane : EachLane{wave.exec()}) {
    if ((lane & Block) != 0) {
      first[lane] = old_second[lane - Block];
    } else {
      second[lane] = old_first[lane + Block];
    }
  }
}

template <unsigned Bits>
void swap_registers(Wave& wave, const Step& step) {
  const auto [first, second] = swapped(step);
  const unsigned first_offset = has_mod(first, OperandMod::op_sel) ? 16 : 0;
  const unsigned second_offset = has_mod(second, OperandMod::op_sel) ? 16 : 0;
  for (const unsigned lane : EachLane{wave.exec()}) {
    uint32_t& a = wave.vgpr(first.reg)[lane];
    uint32_t& b = wave.vgpr(second.reg)[lane];
    const uint32_t old_a = a >> first_offset;
    a = insert_bits(a, b >> second_offset, first_offset, Bits);
    b = insert_bits(b, old_a, second_offset, Bits);
  }
}

void move_relative(Wave& wave, const Step& step, uint32_t source_offset, uint32_t result_offset) {
  if (wave.exec() == 0) return;
  const auto shifted = [&](Operand operand, uint32_t offset, bool written) {
    if (offset == 0) return operand;
    if (offset >= wave.machine.program.limits().vgprs) fail("M0 indexes beyond the VGPRs, by {}", offset);
    operand.reg += offset;
    const RegisterUse use{operand.reg, 1, RegisterUse::whole, written};
    wave.machine.program.check_limits(use);
    wave.counters.check(wave, step, use);
    return operand;
  };
  const Operand source = shifted(step.use(0), source_offset, false);
  Lanes& result = wave.vgpr(shifted(step.def(0), result_offset, true).reg);
  for (const unsigned lane : EachLane{wave.exec()}) result[lane] = wave.lane_value(source, lane);
}

/// gfx1250's shuffles within groups of lanes: the second source is a lane or a distance, the third the groups' size.
template <unsigned (*InGroup)(unsigned position, unsigned amount, unsigned size)>
void shuffle(Wave& wave, const Step& step) {
  const unsigned amount = wave.scalar(step.use(1));
  const unsigned size = std::clamp<unsigned>(wave.scalar(step.use(2)), 1, wave.lane_count);
  gather(wave, step, [&](unsigned lane) {
    const unsigned from = InGroup(lane % size, amount, size);
    return from < size ? lane - lane % size + from : lane;
  });
}

constexpr auto handlers = std::to_array<Named<Handler>>({
    {"nop", [](Wave&, S) {}},
    {"pipeflush", [](Wave&, S) {}},
    {"clrexcp", [](Wave&, S) {}},
    {"readfirstlane_b32", read_first_lane},
    {"readlane_b32", [](Wave& w, S s) { w.set_scalar(s.def(0), w.lane_value(s.use(0), selected_lane(w, s))); }},
    {"writelane_b32", [](Wave& w, S s) { w.vgpr(s.def(0).reg)[selected_lane(w, s)] = w.scalar(s.use(0)); }},
    {"permlane16_b32", permute_rows<false, false>},
    {"permlanex16_b32", permute_rows<true, false>},
    {"permlane16_var_b32", permute_rows<false, true>},
    {"permlanex16_var_b32", permute_rows<true, true>},
    {"permlane64_b32",
     [](Wave& w, S s) { w.lane_count == 64 ? gather(w, s, [](unsigned lane) { return lane ^ 32; }) : void(); }},
    {"permlane_bcast_b32", shuffle<+[](unsigned, unsigned lane, unsigned size) { return lane % size; }>},
    {"permlane_up_b32", shuffle<+[](unsigned position, unsigned by, unsigned) { return position - by; }>},
    {"permlane_down_b32", shuffle<+[](unsigned position, unsigned by, unsigned) { return position + by; }>},
    {"permlane_xor_b32", shuffle<+[](unsigned position, unsigned by, unsigned) { return position ^ by; }>},
    {"permlane16_swap_b32", swap_blocks<16>},
    {"permlane32_swap_b32", swap_blocks<32>},
    {"swap_b32", swap_registers<32>},
    {"swap_b16", swap_registers<16>},
    {"movrels_b32", [](Wave& w, S s) { move_relative(w, s, w.m0(), 0); }},
    {"movreld_b32", [](Wave& w, S s) { move_relative(w, s, 0, w.m0()); }},
    {"movrelsd_b32", [](Wave& w, S s) { move_relative(w, s, w.m0(), w.m0()); }},
    {"movrelsd_2_b32", [](Wave& w, S s) { move_relative(w, s, w.m0() & 0x3ff, w.m0() >> 16 & 0x3ff); }},
});

int whole_wave_source(int control, int lane) {
  switch (control) {
    case 0x130: return lane < 63 ? lane + 1 : -1;
    case 0x134: return (lane + 1) % 64;
    case 0x138: return lane - 1;
    case 0x13c: return (lane + 63) % 64;
    case 0x140: return lane ^ 15;
    case 0x141: return lane ^ 7;
    case 0x142: return (lane & ~15) - 1;
    case 0x143: return lane >= 32 ? 31 : -1;
    default: fail("{:#x} is no DPP control", control);
  }
}

}  // namespace

int dpp_source_lane(const Wave& wave, const Step& step, unsigned lane_index) {
  const int lane = static_cast<int>(lane_index);
  const int control = step.modifiers().immediate;
  const isa::Form form = step.instruction.form;
  if (form == isa::Form::dpp8 || form == isa::Form::e64_dpp8) return (lane & ~7) + (control >> lane % 8 * 3 & 7);
  if (control < 0x100) return (lane & ~3) + (control >> lane % 4 * 2 & 3);
  const int row = lane & ~15;
  const int amount = control & 15;
  switch (control >> 4) {
    case 0x10: return lane % 16 + amount < 16 ? lane + amount : -1;
    case 0x11: return lane % 16 >= amount ? lane - amount : -1;
    case 0x12: return row + ((lane - amount) & 15);
    case 0x15: return row + amount;
    case 0x16: return lane ^ amount;
    default: return std::min(whole_wave_source(control, lane), static_cast<int>(wave.lane_count) - 1);
  }
}

bool bind_cross_lane(Step& step) {
  step.run = find_named(handlers, step.name.substr(2)).value_or(nullptr);
  return step.run != nullptr && !is_dpp(step.instruction.form) && step.instruction.form != isa::Form::sdwa;
}

}  // namespace comber::emu

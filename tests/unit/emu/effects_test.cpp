// The ISA table's effects are the likeliest mistake that the compiler and the checker could share. The emulator's
// arithmetic is written apart from them, so running each instruction shows what it really reads and writes.
#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "emu/machine/machine.h"
#include "emu/ops/bind.h"
#include "isa/graphics.h"
#include "isa/opcodes.h"

namespace comber::emu {
namespace {

namespace reg = isa::reg;
using isa::Effect;
using isa::Operand;

constexpr unsigned slot_spacing = 32;
constexpr unsigned vgprs_used = slot_spacing * isa::Instruction::max_slots;

/// Each operand gets registers of its own.
Step make_step(const isa::Target& target, isa::Opcode opcode) {
  const isa::Row& row = isa::row(opcode);
  Step step{.instruction = {.opcode = opcode, .def_count = row.def_count, .use_count = row.use_count},
            .row = &row,
            .name = isa::name(opcode)};
  for (unsigned slot = 0; slot < row.def_count + row.use_count; ++slot) {
    const isa::Accepts accepts = row.slots[slot].accepts;
    const auto count = static_cast<uint8_t>(isa::slot_dwords(target, opcode, slot));
    Operand& operand = step.instruction.operands[slot];
    operand = {.kind = Operand::Kind::reg, .count = count};
    if (count == 0 || isa::accepts(target, opcode, isa::Form::e64, slot) == isa::Accepts::absent) {
      operand = {};
    } else if (has_any(accepts, isa::Accepts::vgpr | isa::Accepts::agpr)) {
      operand.reg = reg::v0 + slot * slot_spacing;
    } else if (has_any(accepts, isa::Accepts::sgpr)) {
      operand.reg = slot * 8;
    } else {
      operand = {.kind = Operand::Kind::constant, .count = count, .value = 5};
    }
  }
  if (row.has(Effect::tied_result)) step.instruction.operands[row.def_count + row.use_count - 1] = step.def(0);
  return step;
}

struct State {
  std::array<uint32_t, reg::v0> sgprs;
  std::array<Lanes, vgprs_used> vgprs;
  uint32_t mode;
};

State random_state(std::mt19937& random) {
  State state{.mode = 0xf0};
  for (uint32_t& value : state.sgprs) value = random();
  for (Lanes& lanes : state.vgprs) std::generate(lanes.begin(), lanes.end(), std::ref(random));
  state.sgprs[reg::scc] &= 1;
  state.sgprs[reg::m0] = 0;
  return state;
}

class Effects : public testing::TestWithParam<const char*> {
 protected:
  State run(const Step& step, State state) {
    wave_.sgprs = state.sgprs;
    wave_.mode.bits = state.mode;
    std::copy(state.vgprs.begin(), state.vgprs.end(), wave_.vgprs->begin());
    step.run(wave_, step);
    state.sgprs = wave_.sgprs;
    state.mode = wave_.mode.bits;
    std::copy_n(wave_.vgprs->begin(), vgprs_used, state.vgprs.begin());
    return state;
  }

  static bool is_result(const Step& step, unsigned r) {
    const auto defs = step.instruction.defs();
    return std::any_of(defs.begin(), defs.end(),
                       [&](const Operand& def) { return r >= def.reg && r < def.reg + def.count; });
  }

  static bool same_results(const Step& step, const State& a, const State& b) {
    const bool same_scc = !step.row->has(Effect::writes_scc) || a.sgprs[reg::scc] == b.sgprs[reg::scc];
    return same_scc && a.vgprs == b.vgprs && std::equal(a.sgprs.begin(), a.sgprs.begin() + reg::vcc, b.sgprs.begin());
  }

  void check_writes(const Step& step, const State& before, const State& after) {
    for (unsigned r = 0; r < reg::v0; ++r) {
      const bool declared = is_result(step, r) || (r == reg::scc && step.row->has(Effect::writes_scc)) ||
                            (r / 2 == reg::exec / 2 && step.row->has(Effect::writes_exec));
      EXPECT_TRUE(declared || before.sgprs[r] == after.sgprs[r]) << step.name << " writes scalar register " << r;
    }
    for (unsigned v = 0; v < vgprs_used; ++v) {
      EXPECT_TRUE(is_result(step, reg::v0 + v) || before.vgprs[v] == after.vgprs[v]) << step.name << " writes v" << v;
    }
    EXPECT_EQ(before.mode, after.mode) << step.name;
  }

  void check_reads(const Step& step, const State& before, const State& after) {
    const std::array<std::pair<Effect, isa::Reg>, 4> implicit{{{Effect::reads_scc, reg::scc},
                                                               {Effect::reads_exec, reg::exec},
                                                               {Effect::reads_vcc, reg::vcc},
                                                               {Effect::reads_m0, reg::m0}}};
    for (const auto& [effect, r] : implicit) {
      if (step.row->has(effect)) continue;
      State other = before;
      other.sgprs[r] ^= r == reg::scc || r == reg::m0 ? 1 : ~0U;
      EXPECT_TRUE(same_results(step, after, run(step, other))) << step.name << " reads scalar register " << r;
    }
    if (step.row->has(Effect::reads_mode)) return;
    State other = before;
    other.mode = 0x0f | Mode::ieee | Mode::f16_overflow;
    EXPECT_TRUE(same_results(step, after, run(step, other))) << step.name << " reads the mode";
  }

  isa::Target target_ = isa::parse_target(GetParam());
  AddressSpace space_;
  Memory memory_{space_};
  Machine machine_{target_, memory_, {}, {reg::vcc, 256, 0}};
  Group group_;
  Wave wave_{machine_, group_, 0};
};

TEST_P(Effects, ArithmeticTouchesOnlyWhatTheTableSays) {
  std::mt19937 random(1);
  const std::array states{random_state(random), random_state(random)};
  unsigned checked = 0;
  for (unsigned number = 1; number < isa::opcode_count; ++number) {
    const auto opcode = static_cast<isa::Opcode>(number);
    const isa::Row& row = isa::row(opcode);
    const bool is_arithmetic = isa::is_vector_alu(row.unit) || row.unit == isa::Unit::salu;
    if (!target_.supports(opcode) || !is_arithmetic || isa::is_graphics(row.format) ||
        row.has(Effect::side_effects | Effect::indexes_registers | Effect::writes_mode))
      continue;
    Step step = make_step(target_, opcode);
    if (!bind(target_, step)) continue;
    const State& before = states[number % states.size()];
    const State after = run(step, before);
    check_writes(step, before, after);
    check_reads(step, before, after);
    ++checked;
  }
  EXPECT_GT(checked, 500U);
}

/// op_sel picks a half only of an operand that the emulator reads as 16 bits.
TEST_P(Effects, HalfRegistersAreReadAsHalves) {
  for (unsigned number = 1; number < isa::opcode_count; ++number) {
    const auto opcode = static_cast<isa::Opcode>(number);
    if (!target_.supports(opcode) || !isa::is_vector_alu(isa::row(opcode).unit)) continue;
    Step step = make_step(target_, opcode);
    if (step.row->format == isa::Format::vop3p || !bind(target_, step) || step.lanes.kernel == nullptr ||
        step.name.starts_with("v_dot"))
      continue;
    for (unsigned slot = 0; slot < step.row->def_count + step.row->use_count; ++slot) {
      const isa::ValueType declared = step.row->slots[slot].type;
      if (declared != isa::ValueType::b16 && declared != isa::ValueType::f16 && declared != isa::ValueType::bf16)
        continue;
      const LaneType type = slot == 0 ? step.lanes.result : step.lanes.sources[slot - step.row->def_count];
      EXPECT_TRUE(type >= LaneType::u16 && type <= LaneType::bf16) << step.name << " slot " << slot;
    }
  }
}

/// docs/emulator.md lists these among the limits.
TEST_P(Effects, EveryOtherInstructionIsImplemented) {
  constexpr auto left_out = std::to_array<std::string_view>(
      {// Block accesses, control of the tensor unit, and stores through the scalar cache.
       "lds_format", "_block", "dword_addtid", "store_lds_dword", "tensor_save", "tensor_stop", "s_atomic",
       "s_buffer_atomic", "s_store", "s_buffer_store", "s_scratch",
       // Barriers in LDS, global wave sync, graphics, ray tracing, trap handlers and the branch stack.
       "barrier_arrive", "ds_gws", "gs_reg", "ds_wrap", "condxchg", "ordered_add", "bvh", "mullit", "screen_partition",
       "s_alloc_vgpr", "s_endpgm_", "s_rfe", "s_setkill", "s_setvskip", "_fork", "cbranch_join", "subvector",
       "get_waveid", "gather4h",
       // Rare arithmetic, and the halves of scaled matrix instructions on their own.
       "mqsad_u32", "swaprel", "cvt_scale_", "perm_pk16", "idx_gen", "32x16x128", "_ld_scale"});
  std::string missing;
  for (unsigned number = 1; number < isa::opcode_count; ++number) {
    const auto opcode = static_cast<isa::Opcode>(number);
    if (!target_.supports(opcode)) continue;
    Step step = make_step(target_, opcode);
    const auto is_in_name = [&](std::string_view part) { return contains(step.name, part); };
    if (!bind(target_, step) && std::none_of(left_out.begin(), left_out.end(), is_in_name))
      missing.append(" ").append(step.name);
  }
  EXPECT_EQ(missing, "");
}

std::vector<const char*> families() {
  std::vector<const char*> names;
  for (const isa::Processor& processor : isa::processors()) {
    if (processor.chip == processor.family) names.push_back(processor.name.data());
  }
  return names;
}

INSTANTIATE_TEST_SUITE_P(Chips, Effects, testing::ValuesIn(families()));

}  // namespace
}  // namespace comber::emu

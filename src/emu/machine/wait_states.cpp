// The rules are those of the manuals' tables of required wait states and of independent instructions.
#include "emu/machine/wait_states.h"

#include <algorithm>

#include "emu/machine/machine.h"
#include "isa/features.h"
#include "isa/opcodes.h"
#include "support/error.h"

namespace comber::emu {
namespace {

namespace reg = isa::reg;
using isa::Effect;
using isa::Opcode;
using isa::Operand;
using isa::Unit;

constexpr unsigned longest_distance = 20;

bool is_valu(const Step& step) { return isa::is_vector_alu(step.row->unit); }
bool is_matrix(const Step& step) { return step.row->unit == Unit::matrix; }
bool is_vmem(const Step& step) { return step.row->unit == Unit::vmem || step.row->unit == Unit::flat; }
bool is_dot(const Step& step) { return step.name.starts_with("v_dot"); }
bool is_setreg(const Step& step) { return step.name.starts_with("s_setreg"); }
bool is(const Step& step, Opcode opcode) { return step.instruction.opcode == opcode; }

/// The chips after gfx90a forward fewer results; `policy_sc` came with them.
bool forwards_less(const isa::Target& target) { return target.has(isa::Feature::policy_sc); }

bool overlap(const Operand& a, const Operand& b) {
  return is_register(a) && is_register(b) && a.reg < b.reg + b.count && b.reg < a.reg + a.count;
}
bool any_overlap(std::span<const Operand> operands, const Operand& other) {
  return std::any_of(operands.begin(), operands.end(), [&](const Operand& operand) { return overlap(operand, other); });
}
bool reads(const Step& step, const Operand& operand) { return any_overlap(step.instruction.uses(), operand); }
bool writes(const Step& step, const Operand& operand) { return any_overlap(step.instruction.defs(), operand); }
constexpr Operand named(isa::Reg first, uint8_t count) {
  return {.kind = Operand::Kind::reg, .count = count, .reg = first};
}

unsigned after_scalar(const Step& first, const Step& second) {
  if (is_setreg(first) && (is_setreg(second) || is(second, Opcode::s_getreg_b32))) {
    return (first.use(0).value & 63) == (second.use(0).value & 63) ? 2 : 0;
  }
  if (!writes(first, named(reg::m0, 1))) return 0;
  const bool needs_m0 = second.has(isa::Flag::gds) || second.row->has(Effect::to_lds) ||
                        second.name.starts_with("s_sendmsg") || second.name.starts_with("s_movrel") ||
                        second.name.ends_with("addtid_b32");
  return needs_m0 ? 1 : 0;
}

/// A store of more than two dwords reads its data late.
unsigned after_store(const isa::Target& target, const Step& first, const Step& second) {
  if (!first.row->has(Effect::stores) || first.row->has(Effect::to_lds) || !is_valu(second)) return 0;
  const Operand& data = first.instruction.uses().back();
  if (!is_vector(data) || data.count <= 2 || !writes(second, data)) return 0;
  if (first.row->format == isa::Format::mubuf && is_register(first.use(2))) return 0;
  return forwards_less(target) ? 2 : 1;
}

unsigned after_scalar_result(const isa::Target& target, const Operand& result, const Step& second) {
  if (is_vmem(second)) return reads(second, result) ? 5 : 0;
  if (!is_valu(second)) return 0;
  const bool is_exec = overlap(result, named(reg::exec, 2));
  const bool is_vcc = overlap(result, named(reg::vcc, 2));
  if ((is_exec && reads(second, named(reg::execz, 1))) || (is_vcc && reads(second, named(reg::vccz, 1)))) return 5;
  if (is_exec && is_dpp(second.instruction.form)) return 5;
  const bool selects_lane = is(second, Opcode::v_readlane_b32) || is(second, Opcode::v_writelane_b32);
  if (selects_lane && overlap(second.use(1), result)) return 4;
  if (is_vcc && second.name.starts_with("v_div_fmas")) return 4;
  const bool feeds_matrix_unit = is(second, Opcode::v_accvgpr_write_b32) && !target.has(isa::Feature::unified_agprs);
  if (is_exec && (is_matrix(second) || feeds_matrix_unit)) return 4;
  if (!forwards_less(target)) return 0;
  if (is_exec && (selects_lane || is(second, Opcode::v_readfirstlane_b32))) return 4;
  const bool is_carry_in = second.lanes.has_flag && second.lanes.sources[2] == LaneType::mask &&
                           !overlap(second.use(0), result) && !overlap(second.use(1), result);
  return reads(second, result) && !is_carry_in ? 2 : 0;
}

bool shifts_its_result(const Step& step) {
  const Operand& result = step.def(0);
  return result.select != isa::Select::dword ||
         (step.row->format != isa::Format::vop3p && has_mod(result, isa::OperandMod::op_sel));
}

unsigned after_dot(const Step& first, const Step& second) {
  const Operand& result = first.def(0);
  if (first.instruction.opcode == second.instruction.opcode) {
    return overlap(second.use(0), result) || overlap(second.use(1), result) ? 3 : 0;
  }
  return reads(second, result) || (is_valu(second) && writes(second, result)) ? 3 : 0;
}

/// gfx908's AGPRs lie in the matrix unit, and the moves to and from them take its path.
unsigned around_separate_agprs(const Step& first, const Step& second) {
  if (!is(first, Opcode::v_accvgpr_write_b32)) return 2;
  const bool is_addend =
      is_matrix(second) && !overlap(second.use(0), first.def(0)) && !overlap(second.use(1), first.def(0));
  return is_addend ? 1 : 3;
}

unsigned after_vector_result(const isa::Target& target, const Step& first, const Step& second) {
  const Operand& result = first.def(0);
  const bool unified = target.has(isa::Feature::unified_agprs);
  if (const unsigned distance = is_dot(first) && unified ? after_dot(first, second) : 0) return distance;
  if (!is_valu(second) || !reads(second, result)) return 0;
  if (!unified && (is_matrix(second) || second.name.starts_with("v_accvgpr")))
    return around_separate_agprs(first, second);
  if (is_matrix(second) || is_dpp(second.instruction.form) || second.name.starts_with("v_permlane")) return 2;
  if (!forwards_less(target)) return 0;
  const bool reads_lane = is(second, Opcode::v_readlane_b32) || is(second, Opcode::v_readfirstlane_b32);
  const bool late_trans = first.row->unit == Unit::trans && second.row->unit != Unit::trans;
  return reads_lane || late_trans || shifts_its_result(first) ? 1 : 0;
}

/// Wait states after a matrix instruction, by what the next one does with its result.
struct MatrixDistances {
  unsigned same_accumulator;
  unsigned other_accumulator;
  unsigned factor;
  unsigned valu_read;
  unsigned valu_write;
  unsigned memory_read;
};

MatrixDistances matrix_distances(const isa::Target& target, const Step& first) {
  const unsigned passes = isa::matrix_passes(target, first.instruction.opcode, first.modifiers());
  if (first.name.ends_with("_f64")) {
    return first.def(0).count > 2 ? MatrixDistances{0, 9, 11, 11, 11, 18} : MatrixDistances{4, 4, 6, 6, 6, 9};
  }
  if (!target.has(isa::Feature::unified_agprs)) return {0, 2, 4, passes + 2, passes - 1, passes + 2};
  if (!forwards_less(target)) return {0, passes, passes + 3, passes + 3, passes + 3, passes + 3};
  const bool is_f32 = first.name.ends_with("_f32");
  // gfx950, which brought the OCP formats, takes one more.
  const unsigned slower = target.has(isa::Feature::ocp_fp8) && !is_f32 ? 1 : 0;
  const unsigned done = passes + (is_f32 ? 2 : 3) + (passes > 2 ? slower : 0);
  return {passes == 2 && !is_f32 ? 2U : 0U, passes + (is_f32 ? 0 : 1) + slower, done, done, done, done};
}

const Operand& accumulator(const Step& step) { return step.name.starts_with("v_smfmac") ? step.def(0) : step.use(2); }

unsigned after_matrix(const isa::Target& target, const Step& first, const Step& second) {
  const Operand& result = first.def(0);
  const MatrixDistances distances = matrix_distances(target, first);
  const bool is_f64 = first.name.ends_with("_f64");
  if (is_matrix(second)) {
    if (overlap(second.use(0), result) || overlap(second.use(1), result)) return distances.factor;
    const Operand& sum = accumulator(second);
    if (!overlap(sum, result) || (is_f64 && !second.name.ends_with("_f64"))) return 0;
    return sum.reg == result.reg && sum.count == result.count ? distances.same_accumulator
                                                              : distances.other_accumulator;
  }
  if (!is_valu(second)) return reads(second, result) ? distances.memory_read : 0;
  if (reads(second, result)) return distances.valu_read;
  if (writes(second, result)) return distances.valu_write;
  if (is_f64 || !writes(second, accumulator(first))) return 0;
  // The addend is still being read.
  const unsigned passes = isa::matrix_passes(target, first.instruction.opcode, first.modifiers());
  if (!target.has(isa::Feature::unified_agprs)) return std::max(passes, 3U) - 3;
  return forwards_less(target) && first.name.ends_with("_f32") ? 0 : passes - 1;
}

/// The one rule on the other chips: a vector instruction must separate a WMMA from one that multiplies its result.
void check_wmma(const Wave& wave, const Step& first, const Step& second) {
  if (!is_matrix(first) || !(overlap(second.use(0), first.def(0)) || overlap(second.use(1), first.def(0)))) return;
  fail("it needs a v_nop or another vector instruction after {}", wave.machine.program.describe(first));
}

}  // namespace

unsigned required_wait_states(const isa::Target& target, const Step& first, const Step& second) {
  if (is_vmem(first)) return after_store(target, first, second);
  if (is_matrix(first)) return after_matrix(target, first, second);
  if (!is_valu(first)) return after_scalar(first, second);
  unsigned distance =
      first.row->has(Effect::writes_exec) ? after_scalar_result(target, named(reg::exec, 2), second) : 0;
  for (const Operand& result : first.instruction.defs()) {
    if (!is_register(result)) continue;
    distance = std::max(distance, is_vector(result) ? after_vector_result(target, first, second)
                                                    : after_scalar_result(target, result, second));
  }
  return distance;
}

void RecentSteps::check(const Wave& wave, const Step& step) const {
  step.checked_paths = {path_, step.checked_paths[0]};
  if (step.register_count == 0 && step.row->unit != Unit::salu && !step.row->has(Effect::message)) return;
  const bool counts_states = wave.target.has(isa::Feature::software_wait_states);
  if (!counts_states && !is_matrix(step)) return;
  unsigned between = 0;
  for (uint64_t back = 1; back <= count_ && between < longest_distance; ++back) {
    const Step& earlier = *steps_[(count_ - back) % steps_.size()];
    if (!counts_states && is_valu(earlier)) return check_wmma(wave, earlier, step);
    const unsigned required = counts_states ? required_wait_states(wave.target, earlier, step) : 0;
    if (between < required) {
      fail("it needs {} wait state{} after {}, but has {}", required, required == 1 ? "" : "s",
           wave.machine.program.describe(earlier), between);
    }
    between += is(earlier, Opcode::s_nop) ? (earlier.use(0).value & 15) + 1 : 1;
  }
}

}  // namespace comber::emu

// The tables "Required Software-inserted Wait States" and "VOP3P-Matrix Opcodes Required NOPs" of the CDNA manuals,
// and for later chips the hazards in Mesa's README-ISA and in LLVM.
#include "check/spacing_rules.h"

namespace comber::check {
namespace {

using enum Trait;
using enum Link;

constexpr Distance n(int states) { return {static_cast<int8_t>(states)}; }
constexpr Distance passes(int extra, int at_two_passes = -1) {
  return {static_cast<int8_t>(extra), true, static_cast<int8_t>(at_two_passes)};
}
constexpr Distance if_two_passes(int states) { return {0, false, static_cast<int8_t>(states)}; }
constexpr Distance no;

namespace chips = isa::chips;
/// No distance is shorter on gfx950 than on gfx942, so their generic target takes gfx950's.
consteval isa::PerChip<Distance> cdna(Distance gfx908, Distance gfx90a, Distance gfx942, Distance gfx950) {
  return {{chips::vega | chips::from_gfx10, no},
          {chips::gfx908, gfx908},
          {chips::gfx90a, gfx90a},
          {chips::gfx942, gfx942},
          {chips::gfx950 | chips::gfx9_4_generic, gfx950}};
}
consteval isa::PerChip<Distance> gfx9(int states) { return {{chips::gfx9, n(states)}, {chips::from_gfx10, no}}; }
consteval isa::PerChip<Distance> only(isa::ChipSet affected, Distance distance) {
  return {{affected, distance}, {chips::all - affected, no}};
}

// clang-format off
constexpr auto rules = std::to_array<SpacingRule>({
    {"the hardware register was just set", setreg, setreg | getreg, same_hardware_register, gfx9(2)},
    {"TRAPSTS was just set", sets_trap_status, returns_from_trap, always, gfx9(1)},
    {"VSKIP was just set", setvskip, gets_mode, always, gfx9(2)},
    {"VSKIP was just set", setreg_vskip, valu | mfma | memory, always, gfx9(2), Measure::wait_states, Llc22::lacks_it},
    {"a vector instruction just wrote vcc", writes_sgpr, div_fmas, first_writes_vcc, gfx9(4)},
    {"vccz lags behind a vector write of vcc", writes_sgpr, flag_reader, first_writes_vcc, gfx9(5)},
    {"execz lags behind a vector write of exec", writes_sgpr, flag_reader, first_writes_exec, gfx9(5)},
    {"a vector instruction just wrote the lane number", writes_sgpr, lane_access, reads_lane_select, gfx9(4)},
    {"a vector instruction just wrote an SGPR of this access", writes_sgpr, vmem, reads_scalar, gfx9(5)},
    {"a vector instruction just wrote a scalar source", writes_sgpr, valu, reads_scalar, cdna(no, no, n(2), n(2))},
    {"a vector write of exec is not forwarded to DPP", writes_sgpr, dpp, first_writes_exec, gfx9(5)},
    {"a vector write of exec is not forwarded to lane access", writes_sgpr, lane_access | lane_read, first_writes_exec,
     cdna(no, no, n(4), n(4))},
    {"a vector write of exec is not forwarded to a lane swap", writes_sgpr, lane_swap, first_writes_exec,
     cdna(no, no, no, n(4))},
    {"a vector write of exec is not forwarded to the matrix unit", writes_sgpr, mfma, first_writes_exec, gfx9(4)},
    {"a write of half of vcc does not update vccz (partialVCCWritesUpdateVCCZ)", writes_half_vcc, branches_on_vcc,
     always, gfx9(1), Measure::vcc_writes},
    {"m0 was just written", salu, late_m0_reader, first_writes_m0, gfx9(1)},
    {"the store is still reading its data", wide_store, valu | mfma, overwrites_store_data,
     {{chips::gfx9 - chips::gfx94, n(1)}, {chips::gfx94, n(2)}, {chips::from_gfx10, no}}},
    {"a result is not forwarded to DPP", valu, dpp, reads_vector, gfx9(2)},
    {"a result is not forwarded to a lane read", valu, lane_read, reads_vector, cdna(no, no, n(1), n(1))},
    {"a result is not forwarded to a lane swap", valu, lane_swap, reads_vector, cdna(no, no, no, n(2))},
    {"a result in part of a register is not forwarded", partial_result, valu, reads_vector, cdna(no, no, n(1), n(1))},
    {"a result in part of a register is not forwarded", partial_result, partial_result, writes_vector,
     cdna(no, no, n(1), n(1))},
    {"a transcendental result is not forwarded", trans, not_trans, reads_vector, cdna(no, no, n(1), n(1))},
    {"a dot product is forwarded only to the same opcode's sum", dot, valu | memory, reads_as_other_opcode,
     cdna(no, n(3), n(3), n(3))},
    {"a dot product is still being written", dot, valu, writes_as_other_opcode, cdna(no, n(3), n(3), n(3))},

    {"a result is not forwarded to the matrix unit", not_dot, mfma, reads_vector, cdna(no, n(2), n(2), n(2))},
    {"the matrix result is not ready", xdl, valu | memory, reads_vector, cdna(no, passes(3), passes(3), passes(4, 5))},
    {"the matrix result is not ready", sgemm, valu | memory, reads_vector, cdna(no, passes(3), passes(2), passes(2))},
    {"the matrix result is not ready", dgemm4, valu, reads_vector, cdna(no, n(6), n(6), n(6))},
    {"the matrix result is not ready", dgemm4, memory, reads_vector, cdna(no, n(9), n(9), n(9))},
    {"the matrix result is not ready", dgemm16, valu, reads_vector, cdna(no, n(11), n(11), n(19))},
    {"the matrix result is not ready", dgemm16, memory, reads_vector, cdna(no, n(18), n(18), n(18))},
    {"the matrix result would land later", xdl, valu, writes_vector, cdna(no, passes(3), passes(3), passes(4, 5))},
    {"the matrix result would land later", sgemm, valu, writes_vector, cdna(no, passes(3), passes(2), passes(2))},
    {"the matrix result would land later", dgemm4, valu, writes_vector, cdna(no, n(6), n(6), n(6))},
    {"the matrix result would land later", dgemm16, valu, writes_vector, cdna(no, n(11), n(11), n(11))},
    {"a matrix result is not forwarded to a factor", xdl, mfma, reads_factor,
     cdna(n(4), passes(3), passes(3), passes(4, 5))},
    {"a matrix result is not forwarded to a factor", sgemm, mfma, reads_factor,
     cdna(n(4), passes(3), passes(2), passes(2))},
    {"a matrix result is not forwarded to a factor", dgemm4, mfma, reads_factor, cdna(no, n(6), n(6), n(6))},
    {"a matrix result is not forwarded to a factor", dgemm16, mfma, reads_factor, cdna(no, n(11), n(11), n(19))},
    {"the accumulator is not ready", xdl | sgemm, mfma, reads_same_accumulator,
     cdna(no, no, if_two_passes(2), if_two_passes(2))},
    {"the accumulator is not ready", dgemm4, dgemm4, reads_same_accumulator, cdna(no, n(4), n(4), n(4))},
    {"only an identical accumulator is forwarded", xdl, mfma, reads_shifted_accumulator,
     cdna(n(2), passes(0), passes(1), passes(2, 3))},
    {"only an identical accumulator is forwarded", sgemm, sgemm | dgemm, reads_shifted_accumulator,
     cdna(n(2), passes(0), passes(0), passes(0))},
    {"only an identical accumulator is forwarded", sgemm, xdl, reads_shifted_accumulator, cdna(n(2), passes(0), no, no)},
    {"only an identical accumulator is forwarded", xdl, xdl, reads_shifted_accumulator,
     cdna(no, no, no, if_two_passes(4))},
    {"only an identical accumulator is forwarded", xdl | sgemm, dgemm, reads_shifted_accumulator,
     cdna(no, passes(1), no, no)},
    {"only an identical accumulator is forwarded", dgemm4, sgemm, reads_shifted_accumulator, cdna(no, no, n(4), n(4))},
    {"only an identical accumulator is forwarded", dgemm16, sgemm, reads_shifted_accumulator, cdna(no, no, n(9), n(17))},
    {"only an identical accumulator is forwarded", dgemm4, dgemm, reads_shifted_accumulator, cdna(no, n(4), n(4), n(4))},
    {"only an identical accumulator is forwarded", dgemm16, dgemm, reads_shifted_accumulator, cdna(no, n(9), n(9), n(17))},
    {"the f64 unit is still busy with a matrix product", dgemm, fma_f64, always, cdna(no, n(2), n(2), n(2))},
    {"the matrix unit is still reading its accumulator", xdl, valu, overwrites_accumulator,
     cdna(passes(-3), passes(-1), passes(-1), passes(-1))},
    {"the matrix unit is still reading its accumulator", sgemm, valu, overwrites_accumulator, cdna(passes(-3), passes(-1), no, no)},

    // In the CDNA3 manual, but not in llc.
    {"only an identical accumulator is forwarded", sgemm, xdl, reads_shifted_accumulator,
     only(chips::gfx94, passes(0)), Measure::wait_states, Llc22::lacks_it},

    // Found after llc 22.
    {"the store is still reading its data", wide_offset_store, valu | mfma, overwrites_store_data,
     only(chips::gfx94, n(1)), Measure::wait_states, Llc22::lacks_it},
    {"a result in part of a register is not forwarded", mixes_low, valu, reads_vector,
     only(chips::gfx94, n(1)), Measure::wait_states, Llc22::lacks_it},
    {"only the same opcode's accumulator is forwarded", xdl, xdl, reads_foreign_accumulator,
     cdna(no, no, passes(1), passes(2)), Measure::wait_states, Llc22::lacks_it},
    {"only the same opcode's accumulator is forwarded", sgemm, sgemm, reads_foreign_accumulator,
     cdna(no, no, passes(0), passes(0)), Measure::wait_states, Llc22::lacks_it},

    // A separate AGPR file.
    {"a result is not forwarded to the matrix unit", valu, mfma | agpr_write, reads_factor, cdna(n(2), no, no, no)},
    {"a vector write of exec is not forwarded to the matrix unit", writes_sgpr, agpr_write, first_writes_exec,
     cdna(n(4), no, no, no)},
    {"the matrix result is not ready", mfma, agpr_read, reads_vector, cdna(passes(2), no, no, no)},
    {"the matrix result would land later", mfma, agpr_write, writes_vector, cdna(passes(-1), no, no, no)},
    {"the AGPR was just written", agpr_write, mfma, reads_vector, cdna(n(1), no, no, no)},
    {"the AGPR was just written", agpr_write, mfma | agpr_read, reads_factor, cdna(n(3), no, no, no)},
    {"the AGPR was just read", agpr_read, memory, reads_vector, cdna(n(2), no, no, no)},

    // From gfx10 on.
    {"the atomic still needs the denormal mode (FPAtomicToDenormModeHazard)", float_atomic, sets_denormals, always,
     only(chips::gfx10, n(3)), Measure::states_or_valu},
    {"the wave's status was just changed", sets_priority, getreg, always,
     only(chips::gfx12, n(1)), Measure::wait_states, Llc22::lacks_it},
    {"a vector memory or LDS instruction has not read this SGPR yet (VMEMtoScalarWriteHazard)", memory, salu | smem,
     overwrites_source, only(chips::rdna1, n(1)), Measure::sources_read},
    {"a scalar load has not read this SGPR yet (SMEMtoVectorWriteHazard)", smem, writes_sgpr, overwrites_source,
     only(chips::rdna1, n(1)), Measure::salus},
    {"exec has not been read yet (VcmpxExecWARHazard)", reads_exec_elsewhere, writes_sgpr, second_writes_exec,
     only(chips::rdna1, n(1)), Measure::vector_to_scalar},
    {"the permutation would see the old exec (VcmpxPermlaneHazard)", compares_to_exec, lane_permutation, always,
     only(chips::rdna1 | chips::gfx11 | chips::gfx12, n(1)), Measure::working_valus},
    {"a transcendental result is not interlocked (VALUTransUseHazard)", trans, valu | wmma, reads_vector,
     only(chips::rdna3 | chips::gfx11_generic, n(6)), Measure::valus_or_drain},
    {"a WMMA result is not forwarded to a factor", wmma, wmma, reads_factor,
     only(chips::gfx11 | chips::gfx12, n(1)), Measure::valus},

    // gfx1250 runs other vector instructions beside a transcendental one or a WMMA.
    {"the transcendental result is not ready", trans, not_trans | wmma, reads_vector,
     only(chips::gfx1250, n(1)), Measure::valus},
    {"the transcendental instruction is still reading its source", trans, not_trans | wmma, overwrites_source,
     only(chips::gfx1250, n(1)), Measure::valus, Llc22::lacks_it_for_pairs},
    {"the WMMA result is not ready", narrow_wmma, narrow_wmma, reads_factor,
     only(chips::gfx1250, passes(1)), Measure::valus},
    {"the WMMA result is not ready", narrow_wmma, not_trans, reads_vector,
     only(chips::gfx1250, passes(0)), Measure::valus, Llc22::lacks_it_for_pairs},
    {"the WMMA result would land later", narrow_wmma, not_trans, writes_vector,
     only(chips::gfx1250, passes(0)), Measure::valus, Llc22::lacks_it_for_pairs},
    {"the WMMA is still reading its factors", narrow_wmma, not_trans, overwrites_factor,
     only(chips::gfx1250, passes(0)), Measure::valus, Llc22::lacks_it_for_pairs},
    {"the WMMA result is not ready", narrow_wmma, trans, reads_vector,
     only(chips::gfx1250, passes(0)), Measure::valus, Llc22::lacks_it},
    {"the WMMA is still reading its sources", narrow_wmma, valu, overwrites_source,
     only(chips::gfx1250, passes(0)), Measure::valus, Llc22::lacks_it},
    {"MODE would change under a running instruction (SetRegModeNeedsVNOPs)", working_valu, sets_mode, always,
     only(chips::gfx1250, n(2)), Measure::valus, Llc22::lacks_it},
    {"the new s102 or s103 would be forwarded as the scratch base (ScratchBaseForwardingHazard)", writes_s102,
     reads_scratch_base, aliases_scratch_base, only(chips::gfx1250, n(8)), Measure::scalar_results},
    {"too many tensor transfers may be unfinished (NeedsTDMDrain)", tensor, tensor, always,
     only(chips::gfx1250, n(1)), Measure::tensor_waits, Llc22::lacks_it},
});
// clang-format on

}  // namespace

std::span<const SpacingRule> spacing_rules() { return rules; }

}  // namespace comber::check

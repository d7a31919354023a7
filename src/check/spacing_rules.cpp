// The tables "Required Software-inserted Wait States" and "VOP3P-Matrix Opcodes Required NOPs" of the CDNA manuals.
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
constexpr std::array<Distance, isa::chip_count> cdna(int states) {
  return {n(states), n(states), n(states), n(states)};
}
constexpr Distance no;

// Columns: gfx908, gfx90a, gfx942, gfx950, gfx1030, gfx1100, gfx1201, gfx1250.
// clang-format off
constexpr auto rules = std::to_array<SpacingRule>({
    {"the hardware register was just set", setreg, setreg | getreg, same_hardware_register, cdna(2)},
    {"a vector instruction just wrote vcc", writes_sgpr, div_fmas, first_writes_vcc, cdna(4)},
    {"vccz lags behind a vector write of vcc", writes_sgpr, flag_reader, first_writes_vcc, cdna(5)},
    {"execz lags behind a vector write of exec", writes_sgpr, flag_reader, first_writes_exec, cdna(5)},
    {"a vector instruction just wrote the lane number", writes_sgpr, lane_access, reads_lane_select, cdna(4)},
    {"a vector instruction just wrote an SGPR of this access", writes_sgpr, vmem, reads_scalar, cdna(5)},
    {"a vector instruction just wrote a scalar source", writes_sgpr, valu, reads_scalar, {no, no, n(2), n(2)}},
    {"a vector write of exec is not forwarded to DPP", writes_sgpr, dpp, first_writes_exec, cdna(5)},
    {"a vector write of exec is not forwarded to lane access", writes_sgpr, lane_access | lane_read, first_writes_exec,
     {no, no, n(4), n(4)}},
    {"a vector write of exec is not forwarded to a lane swap", writes_sgpr, lane_swap, first_writes_exec,
     {no, no, no, n(4)}},
    {"a vector write of exec is not forwarded to the matrix unit", writes_sgpr, mfma, first_writes_exec, cdna(4)},
    {"m0 was just written", salu, late_m0_reader, first_writes_m0, cdna(1)},
    {"the store is still reading its data", wide_store, valu | mfma, overwrites_store_data, {n(1), n(1), n(2), n(2)}},
    {"a result is not forwarded to DPP", valu, dpp, reads_vector, cdna(2)},
    {"a result is not forwarded to a lane read", valu, lane_read, reads_vector, {no, no, n(1), n(1)}},
    {"a result is not forwarded to a lane swap", valu, lane_swap, reads_vector, {no, no, no, n(2)}},
    {"a result in part of a register is not forwarded", partial_result, valu, reads_vector, {no, no, n(1), n(1)}},
    {"a transcendental result is not forwarded", trans, not_trans, reads_vector, {no, no, n(1), n(1)}},
    {"a dot product is forwarded only to the same opcode's sum", dot, valu | memory, reads_as_other_opcode,
     {no, n(3), n(3), n(3)}},
    {"a dot product is still being written", dot, valu, writes_as_other_opcode, {no, n(3), n(3), n(3)}},

    {"a result is not forwarded to the matrix unit", not_dot, mfma, reads_vector, {no, n(2), n(2), n(2)}},
    {"the matrix result is not ready", xdl, valu | memory, reads_vector, {no, passes(3), passes(3), passes(4, 5)}},
    {"the matrix result is not ready", sgemm, valu | memory, reads_vector, {no, passes(3), passes(2), passes(2)}},
    {"the matrix result is not ready", dgemm4, valu, reads_vector, {no, n(6), n(6), n(6)}},
    {"the matrix result is not ready", dgemm4, memory, reads_vector, {no, n(9), n(9), n(9)}},
    {"the matrix result is not ready", dgemm16, valu, reads_vector, {no, n(11), n(11), n(19)}},
    {"the matrix result is not ready", dgemm16, memory, reads_vector, {no, n(18), n(18), n(18)}},
    {"the matrix result would land later", xdl, valu, writes_vector, {no, passes(3), passes(3), passes(4, 5)}},
    {"the matrix result would land later", sgemm, valu, writes_vector, {no, passes(3), passes(2), passes(2)}},
    {"the matrix result would land later", dgemm4, valu, writes_vector, {no, n(6), n(6), n(6)}},
    {"the matrix result would land later", dgemm16, valu, writes_vector, {no, n(11), n(11), n(11)}},
    {"a matrix result is not forwarded to a factor", xdl, mfma, reads_factor,
     {n(4), passes(3), passes(3), passes(4, 5)}},
    {"a matrix result is not forwarded to a factor", sgemm, mfma, reads_factor,
     {n(4), passes(3), passes(2), passes(2)}},
    {"a matrix result is not forwarded to a factor", dgemm4, mfma, reads_factor, {no, n(6), n(6), n(6)}},
    {"a matrix result is not forwarded to a factor", dgemm16, mfma, reads_factor, {no, n(11), n(11), n(19)}},
    {"the accumulator is not ready", xdl | sgemm, mfma, reads_same_accumulator,
     {no, no, if_two_passes(2), if_two_passes(2)}},
    {"the accumulator is not ready", dgemm4, dgemm4, reads_same_accumulator, {no, n(4), n(4), n(4)}},
    {"only an identical accumulator is forwarded", xdl, mfma, reads_shifted_accumulator,
     {n(2), passes(0), passes(1), passes(2, 3)}},
    {"only an identical accumulator is forwarded", sgemm, mfma, reads_shifted_accumulator,
     {n(2), passes(0), passes(0), passes(0)}},
    {"only an identical accumulator is forwarded", dgemm4, dgemm, reads_shifted_accumulator, {no, n(4), n(4), n(4)}},
    {"only an identical accumulator is forwarded", dgemm16, dgemm, reads_shifted_accumulator, {no, n(9), n(9), n(17)}},
    {"the matrix unit is still reading its accumulator", xdl, valu, overwrites_accumulator,
     {passes(-3), passes(-1), passes(-1), passes(-1)}},
    {"the matrix unit is still reading its accumulator", sgemm, valu, overwrites_accumulator, {passes(-3), passes(-1)}},

    {"a WMMA result is not forwarded to a factor", wmma, wmma, reads_factor, {no, no, no, no, no, n(1), n(1), n(1)}},

    // A separate AGPR file.
    {"a result is not forwarded to the matrix unit", valu, mfma | agpr_write, reads_factor, {n(2)}},
    {"the matrix result is not ready", mfma, agpr_read, reads_vector, {passes(2)}},
    {"the matrix result would land later", mfma, agpr_write, writes_vector, {passes(-1)}},
    {"the AGPR was just written", agpr_write, mfma, reads_vector, {n(1)}},
    {"the AGPR was just written", agpr_write, mfma | agpr_read, reads_factor, {n(3)}},
    {"the AGPR was just read", agpr_read, memory, reads_vector, {n(2)}},
});
// clang-format on
static_assert(rules.size() <= 64, "a set of rules is one word");

}  // namespace

std::span<const SpacingRule> spacing_rules() { return rules; }

}  // namespace comber::check

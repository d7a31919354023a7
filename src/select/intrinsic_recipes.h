#pragma once

#include <array>

#include "ir/intrinsics.h"
#include "select/selector.h"

// Selection's columns of ir/data/intrinsics.txt.
namespace comber::select {

/// What becomes of one operand.
enum class Role : uint8_t {
  ignored,

  // Of a sequence.
  value,
  constant,
  first_lane,  ///< The program keeps it uniform, so the first lane's is read.
  scalar,      ///< It must be in SGPRs, so `uniformity` puts a loop around the call if lanes differ.

  // Of an instruction: its sources, in the ISA table's order, and then its other fields.
  src0,
  src1,
  src2,
  src3,
  src4,
  sparse_index,  ///< The third source, which may be narrower than its registers.
  to_m0,
  to_m0_high,
  policy,
  returns,
  gds,
  tied,

  source_byte,
  source_word,  ///< Picks a part of the first source, by SDWA where the chip has it.
  source_byte_pair,
  result_byte,  ///< Picks a byte through two op_sel bits.

  clamp,
  cbsz,
  abid,
  blgp,
  selector,
  immediate,
  reuse_a,
  reuse_b,
  bound_ctrl,
  fetch_inactive,
  neg0,
  neg1,  ///< Negates a source, or marks its elements as signed.
  neg_halves0,
  neg_halves1,
  negations,  ///< A bit for each of three sources, on chips that negate them; otherwise blgp.
  modifier2,  ///< Bit 0 negates the third source, and bit 1 takes its absolute value.
  high0,
  high1,
  high2,
  high_result,  ///< op_sel.
  byte3,
  byte4,  ///< Picks a byte of a source, through op_sel and op_sel_hi.
  scale_row_a,
  scale_format_a,
  scale_row_b,
  scale_format_b,
};

/// A lowering that has code of its own.
// clang-format off
enum class Sequence : uint8_t {
  none,  // One instruction.
  ballot, inverse_ballot, cross_lane, lane_count, same_value, all_lanes, wave_reduction, whole_wave_value, wave_shuffle,
  quad_vote, fast_division, clamped_rsq, wide_product24, ordered_count, scalar_buffer_load, formatted_access,
  marker, named_barrier, export_ready, trap, set_register, set_rounding, get_rounding,
  exiting_wave, cycle_counter, real_time, launch_field, flat_in_cluster,
  first_lanes, keep_lanes, exports, interpolation, parameter_load, register_interpolation,
  streamout_counter,
};
// clang-format on

/// One way to lower an intrinsic.
struct Recipe {
  ir::Intrinsic intrinsic;
  Sequence sequence;
  Opcode opcode;       ///< Chips that lack it cannot use the recipe. It is `invalid` if a sequence suits all.
  uint8_t role_count;  ///< Those beyond the operands act as if given a 1.
  std::array<Role, 14> roles;
};

/// Of an `intrinsic` or a `transposing_load`.
inline ir::Intrinsic intrinsic_of(const Selector& s, Value value) {
  const ir::Inst& inst = s.in[value];
  return inst.op == Op::intrinsic ? static_cast<ir::Intrinsic>(inst.aux) : s.in.memory[inst.aux].transposition;
}

/// The first recipe that the chip has and whose result is as wide as the call's. Fails if there is none.
const Recipe& choose_recipe(const Selector& s, Value value);

}  // namespace comber::select

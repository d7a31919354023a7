#pragma once

#include <cstdint>

namespace comber::isa {

/// Differences between chips that `Target::supports(opcode)` cannot tell. isa/chips.cpp says who has which.
/// Each means only what it says: where two facts happen to go together, each has a name of its own.
enum class Feature : uint8_t {
  wave32,  ///< Runs waves of 32 lanes.
  wave64,
  wgp,       ///< A workgroup may span the two compute units of a workgroup processor.
  tg_split,  ///< A workgroup's waves may be spread over any compute units, if the kernel asks for it.
  xnack,
  always_replays,  ///< A memory access may be replayed even if the target id says `xnack-`.
  sramecc,
  half_loads_keep_other_half,  ///< Without it, that holds only if the target id says `sramecc-`.
  gds,
  agprs,
  unified_agprs,        ///< AGPRs share the VGPRs' file; memory instructions and MFMA results may use either bank.
  aligned_vgpr_tuples,  ///< Vector tuples start at an even register.
  vgpr_msb,             ///< s_set_vgpr_msb reaches VGPRs above 255.
  null_register,
  vop3_literal,
  literal64,
  sdwa,
  byte_select,  ///< fp8 conversions name their byte with byte_sel.
  dpp8,
  dpp_row_broadcast,  ///< row_bcast and the whole-wave shifts; without it, row_xmask.
  dpp_row_share,      ///< Spelt row_newbcast on gfx9.
  dpp_scalar_src1,
  true16,  ///< 16-bit operands name half registers.
  dual_issue,
  long_dual_issue,        ///< VOPD3: pairs of three dwords. The halves of any pair may share a source register.
  zeroes_high_half,       ///< Most 16-bit VALU results clear bits 16 to 31; elsewhere they are kept.
  half_loads_hold_dword,  ///< Until a load of half a register is over, the vector ALU must not touch the other half.
  ieee_mode,              ///< MODE has the IEEE and DX10 clamp bits.
  wide_cycle_counter,     ///< SHADER_CYCLES has 64 bits, in two hardware registers.
  packed_workitem_ids,    ///< v0 holds all three ids, ten bits each.
  workgroup_ids_in_ttmp,
  kernarg_preload,
  preload_prologue,  ///< Old firmware does not preload, and enters the kernel 256 bytes before new firmware does.
  clusters,
  named_barriers,
  architected_scratch,      ///< Hardware sets up FLAT_SCRATCH.
  scratch_without_address,  ///< scratch_* may omit both address registers.
  scratch_both_addresses,   ///< scratch_* may take a scalar and a vector address together.
  global_scratch,  ///< A flat address of private memory is built from flat_scratch_base and the lane, not an aperture.
  flat_offsets,    ///< flat_* adds its offset in every address space; LLVM's flat-segment-offset-bug is its absence.
  signed_lane_offsets,   ///< A VGPR that is added to a scalar base is signed.
  wide_buffer_records,   ///< A buffer descriptor has a 57-bit base and a 45-bit size.
  store_counter,         ///< Stores count apart from loads.
  split_counters,        ///< A wait for each counter replaces s_waitcnt.
  loads_write_in_order,  ///< Vector loads write their registers in the order of their issue.
  flat_counts_in_order,  ///< A flat access keeps its place in the order of both its counters.
  backs_off_barriers,    ///< A wave can leave a barrier to take a page fault, so it may arrive with accesses in flight.
  split_barriers,
  policy_sc,             ///< Cache bits are sc0, sc1 and nt.
  policy_scc,            ///< Cache bits include scc, which is also sc1.
  policy_dlc,            ///< Cache bits are glc, slc and dlc.
  policy_scopes,         ///< A scope and a temporal hint replace the cache bits.
  scoped_atomics,        ///< An atomic below system scope is done on the device, wherever its memory is.
  float_atomics_return,  ///< A float atomic in device memory can return the old value.
  atomic_fadd_flushes,   ///< An f32 addition in device memory flushes denormals.
  ocp_fp8,               ///< fp8 instructions use the OCP formats; without it, FNUZ.
  end,
};

}  // namespace comber::isa

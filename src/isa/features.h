#pragma once

#include <cstdint>

namespace comber::isa {

/// Differences between chips that `Target::supports(opcode)` cannot tell.
enum class Feature : uint8_t {
  wave32,  ///< Runs waves of 32 lanes.
  wave64,
  wgp,  ///< A workgroup may span the two compute units of a workgroup processor.
  xnack,
  sramecc,
  gds,
  agprs,
  unified_agprs,        ///< AGPRs share the VGPRs' file; memory instructions and MFMA results may use either bank.
  aligned_vgpr_tuples,  ///< Vector tuples start at an even register.
  vgpr_msb,             ///< s_set_vgpr_msb reaches VGPRs above 255.
  null_register,
  vop3_literal,
  literal64,
  sdwa,
  dpp8,
  dpp_row_broadcast,  ///< row_bcast and the whole-wave shifts; without it, row_share and row_xmask.
  vop3_dpp,
  true16,  ///< 16-bit operands name half registers.
  dual_issue,
  zeroes_high_half,     ///< Most 16-bit VALU results clear bits 16 to 31; elsewhere they are kept.
  ieee_mode,            ///< MODE has the IEEE and DX10 clamp bits.
  packed_workitem_ids,  ///< v0 holds all three ids, ten bits each.
  workgroup_ids_in_ttmp,
  kernarg_preload,
  clusters,
  architected_scratch,      ///< Hardware sets up FLAT_SCRATCH.
  scratch_without_address,  ///< scratch_* may omit both address registers.
  scratch_both_addresses,   ///< scratch_* may take a scalar and a vector address together.
  wide_buffer_records,      ///< A buffer descriptor has a 57-bit base and a 45-bit size.
  store_counter,            ///< Stores count apart from loads.
  split_counters,           ///< s_wait_loadcnt and its kin replace s_waitcnt.
  split_barriers,
  software_wait_states,  ///< Software spaces dependent instructions with s_nop.
  policy_sc,             ///< Cache bits are sc0, sc1 and nt.
  policy_dlc,            ///< Cache bits are glc, slc and dlc.
  policy_scopes,         ///< A scope and a temporal hint replace the cache bits.
  ocp_fp8,               ///< fp8 instructions use the OCP formats; without it, FNUZ.
  padded_user_sgprs,     ///< An erratum: in wave32, user and system SGPRs must total 16.
  global_scratch,  ///< A flat address of private memory is built from flat_scratch_base and the lane, not an aperture.
};

}  // namespace comber::isa

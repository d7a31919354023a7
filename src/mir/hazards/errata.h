#pragma once

#include <cstdint>

#include "isa/target.h"
#include "support/flags.h"

// The hardware rules that are no distance between two instructions; rules.h has those. Each has LLVM's name, its source
// and, in brackets, the pass that keeps it. A number is a pull request of llvm-project.
namespace comber::mir {

enum class Erratum : uint32_t {
  none = 0,

  /// mfma-inline-literal-bug (llc 22): an MFMA misreads a constant accumulator. [select]
  mfma_inline_accumulator = 1U << 0,
  /// Shift64HighRegBug (llc 22; 183839): a 64-bit shift misreads an amount in the wave's last VGPR. [errata]
  last_vgpr_shift = 1U << 1,
  /// cvt-fp8-vop1-bug (llc 22): v_cvt_f32_fp8 and v_cvt_f32_bf8 need SDWA, for byte 0 too. [select]
  fp8_needs_sdwa = 1U << 2,
  /// 218363: an accumulator is forwarded only between MFMAs of one opcode. [hazards]
  accumulator_needs_same_opcode = 1U << 3,
  /// PkF32InvalidOpSel (LLVM after 22; ROCm/rocMLIR 2459): packed f32 sums and products misread op_sel:[0,1], and
  /// v_pk_fma_f32 misreads op_sel on its second or third source. [select]
  packed_f32_op_sel = 1U << 4,

  /// vmem-to-scalar-write-hazard, smem-to-vector-write-hazard, vcmpx-exec-war-hazard and lds-branch-vmem-war-hazard
  /// (llc 22; Mesa's README-ISA): a write overtakes an earlier read by another unit. [war-waits]
  write_after_read = 1U << 5,
  /// offset-3f-bug (llc 22; README-ISA): a branch over exactly 0x3f dwords goes wrong. [emit]
  branch_offset_3f = 1U << 6,
  /// lds-misaligned-bug (llc 22; README-ISA): in WGP mode a wide flat access to LDS must be aligned. [select]
  misaligned_flat_lds = 1U << 7,

  /// user-sgpr-init16-bug (llc 22): in wave32, user and system SGPRs must total 16. [select]
  padded_user_sgprs = 1U << 8,
  /// mad-intra-fwd-bug (llc 22): half of a 64-bit product is forwarded to its own sources. [allocate-vgprs]
  product_overlap = 1U << 9,
  /// priv-enabled-trap2-nop-bug (llc 22): `s_trap 2` may do nothing. [errata]
  trap_is_nop = 1U << 10,
  /// VOPDInterlockHazard (220348): halves that read VGPRs of equal parity in one position may not wait. [dual-issue]
  dual_issue_parity = 1U << 11,
  /// VALUMaskWriteHazard (llc 22; README-ISA): in wave64, a write of an SGPR that was read as a mask is not
  /// interlocked. [sgpr-waits]
  mask_write = 1U << 12,

  /// VALUReadSGPRHazard (llc 22): nor is a write of any SGPR that the vector ALU has read. [sgpr-waits]
  sgpr_read = 1U << 13,
  /// GetPCZeroExtension (llc 22): s_getpc_b64 extends the 48-bit address with zeros. [expand-calls]
  pc_zero_extended = 1U << 14,
  /// waits-before-system-scope-stores (llc 22): such a store may overtake earlier accesses. [errata]
  system_store_overtakes = 1U << 15,

  /// SetRegModeNeedsVNOPs (llc 22): s_setreg changes MODE under the two vector instructions before it. [errata]
  early_mode_write = 1U << 16,
  /// WaitIdleBeforeGetReg (llc 22): s_getreg reads status too early. [errata]
  early_status_read = 1U << 17,
  /// ScratchBaseForwardingHazard (llc 22): a read of the scratch base may get a new s102 or s103. [errata]
  scratch_base_alias = 1U << 18,
  /// REPLAY_MODE (llc 22): waits for xcnt assume replay by several groups, which a kernel must choose. [errata]
  single_group_replay = 1U << 19,
  /// RequiresInitialUnclausedVmem (208467, 210874): a wave starts with a v_nop and a lone memory access. [errata]
  entry_sequence = 1U << 20,
  /// 175865: from agent scope on, global_wb and global_inv are not ordered with loads and stores. [memory-model]
  unordered_cache_operations = 1U << 21,
  /// DsAtomicAsyncBarrierArriveB64PipeBug (llc 22): it needs a wait for vm_vsrc on each side. [errata]
  barrier_arrive_pipe = 1U << 22,
  /// NeedsTDMDrain (LLVM after 22): at most ten tensor transfers may be unfinished when one starts. [errata]
  tensor_queue = 1U << 23,
  /// VPermPk16Hazard (214406): a short vector instruction must follow v_perm_pk16, with some lane on. [errata]
  perm_pk16 = 1U << 24,
  /// BF16InlineConstFromUpperFP32 (CDNA5 manual, 7.2.2): a bf16 source gets the low half of an f32 constant. [select]
  bf16_inline_constant = 1U << 25,
  /// vopd3-f64-opy-src-hazard (224741): beside a 64-bit half, the other misreads the wave's last VGPR. [dual-issue]
  dual_issue_last_vgpr = 1U << 26,
  /// no-sleep-forever (LLVM after 22): s_monitor_sleep must have a time limit. [errata]
  endless_sleep = 1U << 27,

  /// GWSAutoReplay (llc 22): `s_waitcnt 0` must directly follow a ds_gws instruction, which may be replayed. [errata]
  gws_replay = 1U << 28,
  /// NopBeforeDeallocVGPRs (llc 22; Mesa's aco_insert_NOPs): an s_nop must come before that message. [errata]
  early_deallocation = 1U << 29,
  /// nsa-to-vmem-bug and nsa-clause-bug (llc 22), and Mesa's aco_insert_NOPs: an image instruction with a scattered
  /// address goes wrong before a buffer access, in a clause, and after v_writelane. [select]
  scattered_address = 1U << 30,
  /// required-export-priority (llc 22): a wave must yield after its exports, by a fall in its priority. [errata]
  export_priority = 1U << 31,
};
COMBER_FLAGS(Erratum)

Erratum errata_of(const isa::Target& target);
inline bool has_erratum(const isa::Target& target, Erratum erratum) { return has_any(errata_of(target), erratum); }

/// Whether this chip needs a result of several dwords apart from the opcode's sources, although the ISA table does not.
bool wide_result_clobbers_early(const isa::Target& target, isa::Opcode opcode);

}  // namespace comber::mir

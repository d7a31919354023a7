// Instructions and descriptors that some chips get wrong, whatever path leads to them.
#include <algorithm>

#include "check/analyses.h"
#include "check/spacing_rules.h"
#include "isa/chips.h"
#include "isa/image.h"
#include "isa/opcodes.h"
#include "object/code_object.h"
#include "program/hardware_field.h"

namespace comber::check {
namespace {

using namespace isa::chips;
using enum isa::Opcode;
using isa::Dependency;
using isa::Form;

static_assert(all == isa::ChipSet::first(isa::chip_count), "say which of these errata the new chip has");

/// An instruction among its neighbours.
struct Place {
  const Listing& listing;
  const object::Kernel* kernel;
  uint32_t index;

  [[nodiscard]] const Step& step() const { return listing.steps[index]; }
  [[nodiscard]] const isa::Instruction& instruction() const { return step().instruction; }
  [[nodiscard]] bool is(std::initializer_list<isa::Opcode> opcodes) const {
    return std::ranges::find(opcodes, instruction().opcode) != opcodes.end();
  }
  [[nodiscard]] std::span<const Step> later(size_t most) const {
    const auto rest = std::span(listing.steps).subspan(index + 1);
    return rest.first(std::min(most, rest.size()));
  }
  /// Whether one of the waits and nops directly before (-1) or after (1) it waits for this.
  [[nodiscard]] bool is_guarded(int direction, Dependency dependency) const {
    for (uint32_t i = index + direction; i < listing.steps.size(); i += direction) {
      if (listing.steps[i].row().unit != isa::Unit::control) break;
      if (waits_for(listing.steps[i], dependency)) return true;
    }
    return false;
  }
  [[nodiscard]] bool is_last_vgpr(const Registers& registers) const {
    return kernel != nullptr && registers.is_vector() &&
           registers.first + registers.count == isa::reg::v0 + kernel->descriptor.next_free_vgpr;
  }
};

bool has_constant_accumulator(const Place& at) {
  return at.step().row().unit == isa::Unit::matrix && at.instruction().use(2).kind == isa::Operand::Kind::constant;
}

/// Whether an access reads a vector result, with only an instruction of this kind between them.
bool reads_result_across(const Place& at, Trait between) {
  if (at.index < 2 || !at.step().row().has(isa::Effect::loads | isa::Effect::stores)) return false;
  const Step& producer = at.listing.steps[at.index - 2];
  return has_any(traits_of(at.listing.steps[at.index - 1]), between) && has_any(traits_of(producer), Trait::valu) &&
         are_linked(Link::reads_vector, producer, at.step());
}

bool reads_across_agpr_move(const Place& at) { return reads_result_across(at, Trait::agpr_read | Trait::agpr_write); }
bool reads_across_dgemm(const Place& at) { return reads_result_across(at, Trait::dgemm); }

bool shifts_by_last_vgpr(const Place& at) {
  return at.is({v_lshlrev_b64, v_lshrrev_b64, v_ashrrev_i64}) && at.is_last_vgpr(at.step().read()[0]);
}

bool converts_without_sdwa(const Place& at) {
  return at.is({v_cvt_f32_fp8, v_cvt_f32_bf8}) && at.instruction().form != Form::sdwa;
}

bool has_bad_op_sel(const Place& at) {
  const auto high = [&](unsigned i) { return has_any(at.instruction().use(i).mods, isa::OperandMod::op_sel); };
  return at.is({v_pk_fma_f32}) ? high(1) || high(2) : at.is({v_pk_add_f32, v_pk_mul_f32}) && high(1) && !high(0);
}

bool branches_by_3f(const Place& at) {
  const isa::Row& row = at.step().row();
  return row.format == isa::Format::sopp && row.has(isa::Effect::jumps) && row.use_count == 1 &&
         at.step().immediate() == 0x3f;
}

bool has_flat_offset(const Place& at) {
  return at.step().row().format == isa::Format::flat && at.instruction().modifiers.immediate != 0;
}

bool sets_prefetch(const Place& at) { return at.is({s_inst_prefetch}); }

/// The addend's upper half does not count: llc leaves it undefined where it wants only the lower half of the result.
bool product_overlaps_source(const Place& at) {
  if (!at.is({v_mad_u64_u32, v_mad_i64_i32})) return false;
  return std::ranges::any_of(at.step().read(), [&](const Registers& source) {
    return source.count != 0 && at.step().written()[0].overlaps({source.first, 1});
  });
}

bool relies_on_trap(const Place& at) {
  if (!at.is({s_trap}) || at.step().immediate() != 2) return false;
  return std::ranges::none_of(at.later(24), [](const Step& step) { return step.instruction.opcode == s_sethalt; });
}

bool reads_equal_parity(const Place& at) {
  if (at.instruction().form != Form::dual_x) return false;
  const auto x = at.step().read();
  const auto y = at.later(1)[0].read();
  for (size_t i = 0; i < std::min({x.size(), y.size(), size_t{2}}); ++i) {
    if (x[i].is_vector() && y[i].is_vector() && x[i].first != y[i].first && x[i].first % 2 == y[i].first % 2)
      return true;
  }
  return false;
}

bool pairs_with_last_vgpr(const Place& at) {
  return at.instruction().form == Form::dual_x && at.step().written()[0].count == 2 &&
         std::ranges::any_of(at.later(1)[0].read(), [&](const Registers& source) { return at.is_last_vgpr(source); });
}

bool reads_status_early(const Place& at) {
  if (!at.is({s_getreg_b32})) return false;
  const unsigned id = HardwareField::decode(at.step().immediate()).id;
  return (id == 2 || id == 4 || id == 17 || id == 18) && !at.is_guarded(-1, Dependency::va_vdst);
}

bool arrives_unguarded(const Place& at) {
  return at.is({ds_atomic_async_barrier_arrive_b64}) &&
         !(at.is_guarded(-1, Dependency::vm_vsrc) && at.is_guarded(1, Dependency::vm_vsrc));
}

bool lacks_vector_follower(const Place& at) {
  return at.is({v_perm_pk16_b4_u4, v_perm_pk16_b6_u4, v_perm_pk16_b8_u4}) &&
         (at.later(1).empty() || at.later(1)[0].row().unit != isa::Unit::valu);
}

bool loses_vgpr_msb(const Place& at) {
  return at.is({s_setreg_imm32_b32}) && HardwareField::decode(at.instruction().use(0).value).is_mode() &&
         !at.later(1).empty() && at.later(1)[0].instruction.opcode == s_set_vgpr_msb;
}

bool has_bf16_constant(const Place& at) {
  const isa::Instruction& instruction = at.instruction();
  if (at.step().row().format != isa::Format::vop1 || instruction.use_count == 0) return false;
  const isa::Operand& source = instruction.use(0);
  return at.step().row().slots[instruction.def_count].type == isa::ValueType::bf16 &&
         source.kind == isa::Operand::Kind::constant && source.value > 64 &&
         !has_any(source.mods, isa::OperandMod::op_sel | isa::OperandMod::forced_literal) &&
         isa::is_inline_constant(at.listing.target, isa::ValueType::bf16, source.value);
}

/// Only scalar instructions may come before the v_nop and the harmless access, which AMD's tools put in either order.
bool lacks_entry_sequence(const Place& at) {
  if (at.index != 0 || at.kernel == nullptr) return false;
  bool has_nop = false;
  bool has_access = false;
  for (const Step& step : at.listing.steps) {
    const isa::Opcode opcode = step.instruction.opcode;
    has_nop = has_nop || opcode == v_nop;
    has_access = has_access || opcode == global_prefetch_b8 || opcode == global_wb;
    if (has_nop && has_access) return false;
    if (opcode != v_nop && step.row().unit != isa::Unit::salu && opcode != global_prefetch_b8 && opcode != global_wb)
      break;
  }
  return true;
}

bool asks_for_empty_scratch(const Place& at) {
  if (at.index != 0 || at.kernel == nullptr) return false;
  const object::KernelDescriptor& descriptor = at.kernel->descriptor;
  return descriptor.enable_private_segment != 0 && descriptor.private_segment_fixed_size == 0 &&
         descriptor.uses_dynamic_stack == 0;
}

bool fills_too_few_sgprs(const Place& at) {
  if (at.index != 0 || at.kernel == nullptr || at.listing.target.wave_size != 32) return false;
  const object::KernelDescriptor& descriptor = at.kernel->descriptor;
  return descriptor.user_sgpr_count + descriptor.system_sgpr_workgroup_id_x + descriptor.system_sgpr_workgroup_id_y +
             descriptor.system_sgpr_workgroup_id_z + descriptor.system_sgpr_workgroup_info <
         16;
}

bool lacks_private_segment(const Place& at) {
  if (at.index != 0 || at.kernel == nullptr) return false;
  const object::KernelDescriptor& descriptor = at.kernel->descriptor;
  return descriptor.enable_private_segment == 0 &&
         (descriptor.private_segment_fixed_size != 0 || descriptor.uses_dynamic_stack != 0);
}

bool is_unawaited_gws(const Place& at) {
  if (!at.is({ds_gws_init, ds_gws_barrier, ds_gws_sema_br, ds_gws_sema_p, ds_gws_sema_v, ds_gws_sema_release_all}))
    return false;
  return at.later(1).empty() || counts_awaited(at.listing.target, at.later(1)[0])[isa::Counter::lgkm] != 0;
}

bool deallocates_without_nop(const Place& at) {
  constexpr uint32_t deallocate_vgprs = 3;
  return at.is({s_sendmsg}) && at.step().immediate() == deallocate_vgprs &&
         (at.index == 0 || at.listing.steps[at.index - 1].instruction.opcode != s_nop);
}

bool sleeps_forever(const Place& at) { return at.is({s_monitor_sleep}) && (at.step().immediate() & 0x8000) != 0; }

bool opens_long_clause(const Place& at) { return at.is({s_clause}) && (at.step().immediate() & 63) + 1 > 32; }

bool has_negative_scratch_offset(const Place& at) {
  return at.step().row().format == isa::Format::scratch && at.instruction().modifiers.immediate < 0;
}

bool subtracts_from_scalar_address(const Place& at) {
  return has_negative_scratch_offset(at) && at.step().read()[1].count != 0;
}

bool subtracts_part_of_dword(const Place& at) {
  return has_negative_scratch_offset(at) && at.step().read()[0].count != 0 &&
         at.instruction().modifiers.immediate % 4 != 0;
}

bool has_scalar_f16_constant(const Place& at) {
  if (!at.is({v_s_exp_f16, v_s_log_f16, v_s_rcp_f16, v_s_rsq_f16, v_s_sqrt_f16})) return false;
  const isa::Operand& source = at.instruction().use(0);
  return source.kind == isa::Operand::Kind::constant && !has_any(source.mods, isa::OperandMod::forced_literal) &&
         isa::is_inline_constant(at.listing.target, isa::ValueType::f16, source.value);
}

/// Only an address that is carried into matters; code may read the counter for other ends.
bool adds_to_unextended_pc(const Place& at) {
  if (!at.is({s_getpc_b64})) return false;
  const Registers high{static_cast<isa::Reg>(at.step().written()[0].first + 1), 1};
  for (const Step& step : at.later(8)) {
    if (!step.written().empty() && step.written()[0].overlaps(high)) return step.instruction.opcode == s_addc_u32;
  }
  return false;
}

/// A wait for xcnt shows that the code was written for replay by several groups.
bool lacks_replay_mode(const Place& at) {
  if (at.index != 0 || at.kernel == nullptr) return false;
  constexpr uint32_t replay_bit = 25;
  for (const Step& step : at.listing.steps) {
    if (step.instruction.opcode == s_wait_xcnt) return true;
    if (step.instruction.opcode != s_setreg_imm32_b32 && step.instruction.opcode != s_setreg_b32) continue;
    const auto field = HardwareField::decode(step.instruction.use(0).value);
    if (field.is_mode() && field.holds_bit(replay_bit)) return false;
  }
  return false;
}

size_t address_runs(const Step& step) {
  return isa::is_image(step.instruction.opcode) ? isa::image_addresses(step.instruction).size() : 0;
}

bool follows_long_image(const Place& at) {
  const isa::Format format = at.step().row().format;
  return (format == isa::Format::mubuf || format == isa::Format::mtbuf) &&
         (at.instruction().modifiers.immediate & 6) != 0 && at.index != 0 &&
         address_runs(at.listing.steps[at.index - 1]) > 5;
}

bool holds_scattered_address(const Place& at) {
  return at.is({s_clause}) && std::ranges::any_of(at.later((at.step().immediate() & 63) + 1),
                                                  [](const Step& step) { return address_runs(step) > 1; });
}

bool precedes_scattered_address(const Place& at) {
  return at.is({v_writelane_b32}) && !at.later(1).empty() && address_runs(at.later(1)[0]) > 1;
}

struct Erratum {
  isa::ChipSet chips;
  bool (*applies)(const Place&);
  bool llc22_keeps_it;
  const char* cause;
};

constexpr isa::ChipSet rdna3_or_generic = rdna3 | gfx11_generic;

// clang-format off
constexpr auto errata = std::to_array<Erratum>({
    {all, asks_for_empty_scratch, true, "the descriptor enables the private segment, but gives it no size"},
    {all, lacks_private_segment, true, "the descriptor asks for a stack, but does not enable the private segment"},
    {before_gfx12, is_unawaited_gws, true, "`s_waitcnt 0` must follow directly, for a replay (GWSAutoReplay)"},
    {gfx9, subtracts_from_scalar_address, true,
     "a negative offset from an SGPR address faults (negative-scratch-offset-bug)"},
    {rdna1, subtracts_part_of_dword, true,
     "a negative offset must be a multiple of 4 (negative-unaligned-scratch-offset-bug)"},
    {gfx11 | rdna4, deallocates_without_nop, true, "an s_nop must come directly before (NopBeforeDeallocVGPRs)"},
    {gfx11 | rdna4, opens_long_clause, true, "a clause may hold 32 instructions at most (max-hard-clause-length-32)"},
    {gfx12, has_scalar_f16_constant, true,
     "an inline constant is misread here (no-f16-pseudo-scalar-trans-inline-constants)"},
    {rdna4, adds_to_unextended_pc, true, "the address needs its sign extended from bit 47 (GetPCZeroExtension)"},
    {gfx1250, lacks_replay_mode, true, "the kernel waits for xcnt, but has not set bit 25 of MODE (REPLAY_MODE)"},
    {gfx1250, sleeps_forever, false, "the sleep needs a time limit (no-sleep-forever)"},
    {gfx908, has_constant_accumulator, true, "a constant accumulator is misread (mfma-inline-literal-bug)"},
    {gfx908, reads_across_agpr_move, true, "a vector result does not reach this access across an AGPR move; it needs an s_nop"},
    {gfx90a, reads_across_dgemm, true, "a vector result does not reach this access across an f64 MFMA; it needs an s_nop"},
    {gfx90a, shifts_by_last_vgpr, true, "an amount in the wave's last VGPR is misread (Shift64HighRegBug)"},
    {gfx94, shifts_by_last_vgpr, false, "an amount in the wave's last VGPR is misread (Shift64HighRegBug)"},
    {gfx942, converts_without_sdwa, true, "this conversion needs SDWA (cvt-fp8-vop1-bug)"},
    {gfx950 | gfx9_4_generic, has_bad_op_sel, false, "this op_sel may give a wrong low result (PkF32InvalidOpSel)"},
    {rdna1, branches_by_3f, true, "a branch over 0x3f dwords goes wrong (offset-3f-bug)"},
    {rdna1, has_flat_offset, true, "the offset of a flat access is ignored (flat-segment-offset-bug)"},
    {rdna1, follows_long_image, true, "this offset needs a wait state after a scattered image address (nsa-to-vmem-bug)"},
    {rdna1, holds_scattered_address, true, "a clause must not hold a scattered image address (nsa-clause-bug)"},
    {rdna1, precedes_scattered_address, false, "a scattered image address directly after it may hang the wave"},
    {rdna1, sets_prefetch, true, "this instruction may hang the wave (inst-fwd-prefetch-bug)"},
    {gfx1100 | gfx1102 | gfx11_generic, fills_too_few_sgprs, true,
     "in wave32 the descriptor's user and system SGPRs must total 16 (user-sgpr-init16-bug)"},
    {rdna3_or_generic, product_overlaps_source, true, "the result must not overlap a source (mad-intra-fwd-bug)"},
    {rdna3_or_generic, relies_on_trap, true, "the trap may do nothing, and no halt follows (priv-enabled-trap2-nop-bug)"},
    {gfx11, reads_equal_parity, false,
     "both halves read even VGPRs, or both odd ones, in one position (VOPDInterlockHazard)"},
    {gfx1250, lacks_entry_sequence, false,
     "a kernel must start with v_nop and global_prefetch_b8 (RequiresInitialUnclausedVmem)"},
    {gfx1250, pairs_with_last_vgpr, false,
     "beside a 64-bit half, the other misreads the wave's last VGPR (vopd3-f64-opy-src-hazard)"},
    {gfx1250, reads_status_early, true, "the status is read early, unless `s_wait_alu 0` comes first (WaitIdleBeforeGetReg)"},
    {gfx1250, arrives_unguarded, true, "it needs a wait for vm_vsrc on each side (DsAtomicAsyncBarrierArriveB64PipeBug)"},
    {gfx1250, lacks_vector_follower, false, "a plain vector instruction, such as v_nop, must follow (VPermPk16Hazard)"},
    {gfx1250, loses_vgpr_msb, false, "s_set_vgpr_msb directly after a write of MODE is dropped"},
    {gfx1250, has_bf16_constant, false, "a bf16 source gets the low half of an f32 constant (BF16InlineConstFromUpperFP32)"},
});
// clang-format on

}  // namespace

void check_errata(const Listing& listing, const object::Kernel* kernel, const Options& options,
                  std::vector<Note>& notes) {
  for (const Erratum& erratum : errata) {
    if (!erratum.chips.has(listing.target.chip()) || (options.as_llc22 && !erratum.llc22_keeps_it)) continue;
    for (uint32_t index = 0; index < listing.steps.size(); ++index) {
      if (erratum.applies({listing, kernel, index})) notes.push_back({Problem::erratum, index, index, erratum.cause});
    }
  }
}

}  // namespace comber::check

#include "mir/hazards/errata.h"

#include "isa/chips.h"
#include "isa/opcodes.h"
#include "isa/table.h"

namespace comber::mir {
namespace {

using namespace isa::chips;
using enum Erratum;

constexpr Erratum of_gfx94 = gws_replay | last_vgpr_shift | accumulator_needs_same_opcode;
constexpr Erratum of_gfx11 = gws_replay | early_deallocation | dual_issue_parity | mask_write;
constexpr Erratum of_rdna3 = of_gfx11 | product_overlap | trap_is_nop;

// A generic target has those of all its members.
constexpr isa::PerChip<Erratum> errata{
    {vega, gws_replay},
    {gfx908, gws_replay | mfma_inline_accumulator},
    {gfx90a, gws_replay | last_vgpr_shift},
    {gfx942, of_gfx94 | fp8_needs_sdwa},
    {gfx950, of_gfx94 | packed_f32_op_sel},
    {gfx9_4_generic, of_gfx94 | fp8_needs_sdwa | packed_f32_op_sel},
    {rdna1, gws_replay | write_after_read | branch_offset_3f | misaligned_flat_lds | scattered_address},
    {rdna2, gws_replay},
    {gfx1100 | gfx1102, of_rdna3 | padded_user_sgprs},
    {gfx11_generic, of_rdna3 | padded_user_sgprs | export_priority},
    {gfx1101 | gfx1103, of_rdna3},
    {rdna3_5, of_gfx11 | export_priority},
    {rdna4, early_deallocation | sgpr_read | pc_zero_extended | system_store_overtakes},
    {gfx1250, early_mode_write | early_status_read | scratch_base_alias | single_group_replay | entry_sequence |
                  unordered_cache_operations | barrier_arrive_pipe | tensor_queue | perm_pk16 | bf16_inline_constant |
                  dual_issue_last_vgpr | endless_sleep},
};

}  // namespace

Erratum errata_of(const isa::Target& target) { return errata[target.chip()]; }

bool wide_result_clobbers_early(const isa::Target& target, isa::Opcode opcode) {
  // Part of a scalar load may arrive before it is replayed, and the replay needs the address (CDNA3 manual, 8.2.1.1).
  const isa::Row& row = isa::row(opcode);
  if (row.unit == isa::Unit::smem) return !row.has(isa::Effect::stores) && target.may_replay();
  return (opcode == isa::Opcode::v_mad_u64_u32 || opcode == isa::Opcode::v_mad_i64_i32) &&
         has_erratum(target, product_overlap);
}

}  // namespace comber::mir

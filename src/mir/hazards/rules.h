#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "isa/chips.h"
#include "support/flags.h"

// Pairs of instructions that software must keep apart. Distances are from AMD's manuals (sections "Manually Inserted
// Wait States" and "Dependency Resolution") and from llc's hazard pass; where the two differ, the larger stands.
// errata.h has the other hardware rules.
namespace comber::mir {

/// What the first instruction did, and so which registers it concerns.
enum class Cause : uint8_t {
  valu_writes_vector,  ///< Not a matrix instruction.
  valu_writes_sgpr,    ///< vcc and exec included.
  valu_writes_exec,
  wave64_write,       ///< A vector result that is still being forwarded, in two halves.
  write_before_exec,  ///< A wave64_write, once a scalar instruction has changed exec.
  trans_writes,
  trans_reads,
  partial_write,  ///< SDWA, op_sel or a byte select places the result.
  dot_writes,
  agpr_move,  ///< v_accvgpr_read or v_accvgpr_write.
  agpr_written,
  salu_writes_m0,
  sets_hardware_register,
  sets_vskip,
  sets_priority,
  wide_store_reads,         ///< More than two dwords of data, which are read late.
  wide_offset_store_reads,  ///< The same, in a buffer store with an SGPR offset.
  vector_atomic,
  load_writes,       ///< Any vector result of a memory or LDS instruction.
  short_xdl_writes,  ///< XDL is a matrix product of types narrower than f32; a short one takes two passes.
  xdl_writes,
  sgemm_writes,
  short_sgemm_writes,  ///< Besides sgemm_writes.
  short_dgemm_writes,
  dgemm_writes,
  xdl_reads_accumulator,
  sgemm_reads_accumulator,
  wmma_writes,
  wmma_reads,
  slow_wmma_writes,
  slow_wmma_reads,
  end,
};
inline constexpr unsigned cause_count = static_cast<unsigned>(Cause::end);

/// What the second instruction is.
enum class Trait : uint32_t {
  none = 0,
  plain = 1 << 0,  ///< Vector ALU work that is neither transcendental nor a matrix product.
  trans = 1 << 1,
  xdl = 1 << 2,
  sgemm = 1 << 3,
  dgemm = 1 << 4,
  wmma = 1 << 5,
  vmem = 1 << 6,  ///< Flat included.
  lds = 1 << 7,
  smem = 1 << 8,
  dpp = 1 << 9,
  reads_lane = 1 << 10,
  writes_lane = 1 << 11,
  permutes_lanes = 1 << 12,
  swaps_lanes = 1 << 13,
  dot = 1 << 14,
  div_fmas = 1 << 15,
  fma_f64 = 1 << 16,
  writes_agpr = 1 << 17,
  reads_m0 = 1 << 18,
  reads_zero_flag = 1 << 19,  ///< vccz or execz, as data.
  gets_register = 1 << 20,
  sets_register = 1 << 21,
  sets_denormals = 1 << 22,
  returns_from_trap = 1 << 23,

  valu = plain | trans,
  mfma = xdl | sgemm | dgemm,
  memory = vmem | lds,
  any_vector = valu | mfma | memory,
};
COMBER_FLAGS(Trait)

/// Which registers of the second instruction must meet those of the first.
enum class Meeting : uint8_t {
  always,
  source,
  result,
  source_or_result,
  factor,               ///< Any source but the accumulator.
  same_accumulator,     ///< Exactly the first's result, in an instruction of as many passes.
  other_accumulator,    ///< Any other overlap with the accumulator.
  unless_dot_chain,     ///< A source or result, except the accumulator of the same opcode.
  beside_wave64_write,  ///< A source, while another source is a recent vector result.
  lane_select,
  vcc,
  hardware_register,
};

/// What counts as distance, and makes up for too little.
enum class Remedy : uint8_t {
  nops,           ///< Wait states: any instruction, or s_nop.
  vector_nops,    ///< Vector ALU instructions, or v_nop.
  vector_move,    ///< A vector ALU instruction that is no v_nop.
  wait_for_valu,  ///< Vector ALU instructions, two transcendental ones, a memory instruction, or a wait for va_vdst.
};

/// In a distance: the first instruction's passes.
inline constexpr uint8_t passes = 64;

struct HazardRule {
  Cause first;
  Trait then;
  Meeting where;
  isa::PerChip<uint8_t> distance;
  Remedy remedy = Remedy::nops;
};

namespace hazard_table {

using enum Cause;
using enum Meeting;
using T = Trait;
namespace chips = isa::chips;

// A generic target takes the longest distance of its members. A new family of chips needs a place in both of these.
consteval isa::PerChip<uint8_t> gfx9(uint8_t vega, uint8_t gfx908, uint8_t gfx90a, uint8_t gfx942, uint8_t gfx950) {
  return {{chips::vega, vega},     {chips::gfx908, gfx908}, {chips::gfx90a, gfx90a},
          {chips::gfx942, gfx942}, {chips::gfx950, gfx950}, {chips::gfx9_4_generic, std::max(gfx942, gfx950)},
          {chips::from_gfx10, 0}};
}
consteval isa::PerChip<uint8_t> later(uint8_t rdna1, uint8_t rdna2, uint8_t rdna3, uint8_t rdna3_5, uint8_t rdna4,
                                      uint8_t gfx1250) {
  return {{chips::gfx9, 0},      {chips::rdna1, rdna1},     {chips::rdna2, rdna2},
          {chips::rdna3, rdna3}, {chips::rdna3_5, rdna3_5}, {chips::gfx11_generic, std::max(rdna3, rdna3_5)},
          {chips::rdna4, rdna4}, {chips::gfx1250, gfx1250}};
}

// clang-format off
inline constexpr auto rules = std::to_array<HazardRule>({
  // The table "Required Software-inserted Wait States" of the Vega and CDNA manuals, by its rows.
  // VALU writes VGPR, then DPP, v_readlane or v_permlane_swap reads it.
  {valu_writes_vector,      T::dpp,                               source_or_result,    gfx9(2, 2, 2, 2, 2)},
  {valu_writes_vector,      T::reads_lane,                        source,              gfx9(0, 0, 0, 1, 1)},
  {valu_writes_vector,      T::swaps_lanes,                       source_or_result,    gfx9(0, 0, 0, 0, 2)},
  // llc asks the same of any other writer.
  {load_writes,             T::dpp,                               source_or_result,    gfx9(2, 2, 2, 2, 2)},
  // VALU writes SGPR or VCC, then VMEM, a lane select, v_div_fmas or VALU reads it (LLVM: VDecCoExecHazard).
  {valu_writes_sgpr,        T::vmem,                              source,              gfx9(5, 5, 5, 5, 5)},
  {valu_writes_sgpr,        T::reads_lane | T::writes_lane,       lane_select,         gfx9(4, 4, 4, 4, 4)},
  {valu_writes_sgpr,        T::div_fmas,                          vcc,                 gfx9(4, 4, 4, 4, 4)},
  {valu_writes_sgpr,        T::reads_zero_flag,                   always,              gfx9(5, 5, 5, 5, 5)},
  {valu_writes_sgpr,        T::valu | T::mfma,                    source,              gfx9(0, 0, 0, 2, 2)},
  // VALU writes EXEC.
  {valu_writes_exec,        T::dpp | T::vmem,                     always,              gfx9(5, 5, 5, 5, 5)},
  {valu_writes_exec,        T::mfma | T::swaps_lanes,             always,              gfx9(4, 4, 4, 4, 4)},
  {valu_writes_exec,        T::reads_lane | T::writes_lane,       always,              gfx9(0, 0, 0, 4, 4)},
  {valu_writes_exec,        T::writes_agpr,                       always,              gfx9(0, 4, 0, 0, 0)},
  // TransForwardingHazard.
  {trans_writes,            T::plain | T::mfma,                   source,              gfx9(0, 0, 0, 1, 1)},
  // DstSelForwardingHazard.
  {partial_write,           T::valu | T::mfma,                    source_or_result,    gfx9(0, 0, 0, 1, 1)},
  // SALU writes M0.
  {salu_writes_m0,          T::reads_m0,                          always,              gfx9(1, 1, 1, 1, 1)},
  // S_SETREG and S_SETVSKIP.
  {sets_hardware_register,  T::gets_register | T::sets_register,  hardware_register,   gfx9(2, 2, 2, 2, 2)},
  {sets_hardware_register,  T::returns_from_trap,                 always,              gfx9(1, 1, 1, 1, 1)},
  {sets_vskip,              T::any_vector | T::gets_register,     always,              gfx9(2, 2, 2, 2, 2)},
  // A store of three or four dwords, then a write of its data (LLVM: 12DWordStoreHazard; pull request 197267).
  {wide_store_reads,        T::valu | T::mfma,                    result,              gfx9(1, 1, 1, 2, 2)},
  {wide_store_reads,        T::memory,                            result,              gfx9(1, 1, 1, 1, 1)},
  {wide_offset_store_reads, T::valu | T::mfma,                    result,              gfx9(0, 0, 0, 1, 1)},

  // The table "VOP3P-Matrix Opcodes Required NOPs" of the CDNA manuals (LLVM: MAI hazards).
  // Non-DLops VALU write VGPR.
  {valu_writes_vector,      T::mfma,                              factor,              gfx9(0, 2, 2, 2, 2)},
  {valu_writes_vector,      T::mfma,                              source,              gfx9(0, 1, 2, 2, 2)},
  {valu_writes_vector,      T::writes_agpr,                       source,              gfx9(0, 2, 0, 0, 0)},
  // DL ops write VGPR.
  {dot_writes,              T::any_vector,                        unless_dot_chain,    gfx9(0, 0, 3, 3, 3)},
  // v_accvgpr_read and v_accvgpr_write.
  {agpr_move,               T::memory,                            source,              gfx9(0, 2, 0, 0, 0)},
  {agpr_move,               T::memory,                            always,              gfx9(0, 1, 0, 0, 0)},
  {agpr_written,            T::mfma,                              factor,              gfx9(0, 3, 0, 0, 0)},
  {agpr_written,            T::valu,                              source_or_result,    gfx9(0, 3, 0, 0, 0)},
  // XDL write VGPR.
  {short_xdl_writes,        T::mfma,                              same_accumulator,    gfx9(0, 0, 0, 2, 2)},
  {short_xdl_writes,        T::xdl,                               other_accumulator,   gfx9(0, 2, 2, 3, 4)},
  {short_xdl_writes,        T::sgemm,                             other_accumulator,   gfx9(0, 2, 2, 3, 3)},
  {short_xdl_writes,        T::dgemm,                             other_accumulator,   gfx9(0, 0, 3, 3, 3)},
  {short_xdl_writes,        T::mfma,                              factor,              gfx9(0, 4, 5, 5, 5)},
  {short_xdl_writes,        T::valu | T::memory,                  source,              gfx9(0, 4, 5, 5, 5)},
  {short_xdl_writes,        T::valu | T::memory,                  result,              gfx9(0, 1, 5, 5, 5)},
  {xdl_writes,              T::xdl | T::sgemm,                    other_accumulator,   gfx9(0, 2, passes, passes + 1, passes + 2)},
  {xdl_writes,              T::dgemm,                             other_accumulator,   gfx9(0, 0, passes + 1, passes + 1, passes + 2)},
  {xdl_writes,              T::mfma,                              factor,              gfx9(0, 4, passes + 3, passes + 3, passes + 4)},
  {xdl_writes,              T::valu | T::memory,                  source,              gfx9(0, passes + 2, passes + 3, passes + 3, passes + 4)},
  {xdl_writes,              T::valu | T::memory,                  result,              gfx9(0, passes - 1, passes + 3, passes + 3, passes + 4)},
  // SGEMM write VGPR.
  {sgemm_writes,            T::xdl,                               other_accumulator,   gfx9(0, 2, passes, passes, passes)},
  {sgemm_writes,            T::sgemm,                             other_accumulator,   gfx9(0, 2, passes, passes, passes)},
  {sgemm_writes,            T::dgemm,                             other_accumulator,   gfx9(0, 0, passes + 1, passes, passes)},
  {sgemm_writes,            T::mfma,                              factor,              gfx9(0, 4, passes + 3, passes + 2, passes + 2)},
  {sgemm_writes,            T::valu | T::memory,                  source,              gfx9(0, passes + 2, passes + 3, passes + 2, passes + 2)},
  {sgemm_writes,            T::valu | T::memory,                  result,              gfx9(0, passes - 1, passes + 3, passes + 2, passes + 2)},
  {short_sgemm_writes,      T::mfma,                              same_accumulator,    gfx9(0, 0, 0, 2, 2)},
  {short_sgemm_writes,      T::mfma,                              other_accumulator,   gfx9(0, 0, 0, 2, 2)},
  // DGEMM write VGPR.
  {short_dgemm_writes,      T::dgemm,                             same_accumulator,    gfx9(0, 0, 4, 4, 4)},
  {short_dgemm_writes,      T::dgemm,                             other_accumulator,   gfx9(0, 0, 4, 4, 4)},
  {short_dgemm_writes,      T::sgemm,                             other_accumulator,   gfx9(0, 0, 0, 4, 4)},
  {short_dgemm_writes,      T::mfma,                              factor,              gfx9(0, 0, 6, 6, 6)},
  {short_dgemm_writes,      T::valu | T::memory,                  source_or_result,    gfx9(0, 0, 6, 6, 6)},
  {short_dgemm_writes,      T::memory,                            source,              gfx9(0, 0, 9, 9, 9)},
  {short_dgemm_writes,      T::fma_f64,                           always,              gfx9(0, 0, 2, 2, 2)},
  {short_dgemm_writes,      T::memory,                            always,              gfx9(0, 0, 1, 0, 0)},
  {dgemm_writes,            T::dgemm,                             other_accumulator,   gfx9(0, 0, 9, 9, 17)},
  {dgemm_writes,            T::sgemm,                             other_accumulator,   gfx9(0, 0, 0, 9, 17)},
  {dgemm_writes,            T::mfma,                              factor,              gfx9(0, 0, 11, 11, 19)},
  {dgemm_writes,            T::valu,                              source_or_result,    gfx9(0, 0, 11, 11, 19)},
  {dgemm_writes,            T::memory,                            result,              gfx9(0, 0, 11, 11, 11)},
  {dgemm_writes,            T::memory,                            source,              gfx9(0, 0, 18, 18, 18)},
  {dgemm_writes,            T::fma_f64,                           always,              gfx9(0, 0, 2, 2, 2)},
  {dgemm_writes,            T::memory,                            always,              gfx9(0, 0, 1, 0, 0)},
  // XDL or SGEMM reads SrcC, then a write of it.
  {xdl_reads_accumulator,   T::valu | T::memory,                  result,              gfx9(0, passes - 3, passes - 1, passes - 1, passes - 1)},
  {sgemm_reads_accumulator, T::valu | T::memory,                  result,              gfx9(0, passes - 3, passes - 1, 0, 0)},

  // From gfx10 on, by the names in llc 22 and in Mesa's README-ISA.
  // FPAtomicToDenormModeHazard.
  {vector_atomic,           T::sets_denormals,                    always,              later(3, 3, 0, 0, 0, 0)},
  // VcmpxPermlaneHazard.
  {valu_writes_exec,        T::permutes_lanes | T::swaps_lanes,   always,              later(1, 0, 1, 1, 1, 1), Remedy::vector_move},
  // VALUTransUseHazard.
  {trans_writes,            T::valu | T::wmma,                    source,              later(0, 0, 6, 0, 0, 0), Remedy::wait_for_valu},
  // VALUPartialForwardingHazard.
  {wave64_write,            T::none,                              always,              later(0, 0, 8, 8, 0, 0), Remedy::wait_for_valu},
  {write_before_exec,       T::valu | T::wmma,                    beside_wave64_write, later(0, 0, 8, 8, 0, 0), Remedy::wait_for_valu},
  // S_SETPRIO or S_SETHALT, then S_GETREG.
  {sets_priority,           T::gets_register,                     always,              later(0, 0, 0, 0, 1, 1)},
  // TransCoexecutionHazard.
  {trans_writes,            T::plain | T::wmma,                   source,              later(0, 0, 0, 0, 0, 1), Remedy::vector_nops},
  {trans_reads,             T::plain | T::wmma,                   result,              later(0, 0, 0, 0, 0, 1), Remedy::vector_nops},
  // WMMA hazards, and WMMACoexecutionHazards. The accumulator is read late too (llvm-project issue 222932).
  {wmma_writes,             T::wmma,                              factor,              later(0, 0, 1, 1, 1, 5), Remedy::vector_nops},
  {wmma_writes,             T::valu,                              source_or_result,    later(0, 0, 0, 0, 0, 4), Remedy::vector_nops},
  {wmma_reads,              T::valu,                              result,              later(0, 0, 0, 0, 0, 4), Remedy::vector_nops},
  {slow_wmma_writes,        T::wmma,                              factor,              later(0, 0, 1, 1, 1, 9), Remedy::vector_nops},
  {slow_wmma_writes,        T::valu,                              source_or_result,    later(0, 0, 0, 0, 0, 8), Remedy::vector_nops},
  {slow_wmma_reads,         T::valu,                              result,              later(0, 0, 0, 0, 0, 8), Remedy::vector_nops},
});
// clang-format on

}  // namespace hazard_table
}  // namespace comber::mir

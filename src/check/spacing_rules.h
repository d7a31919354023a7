#pragma once

#include <array>
#include <span>

#include "check/listing.h"
#include "isa/chips.h"
#include "support/flags.h"

namespace comber::check {

/// The kinds of instruction that the manuals' tables of wait states speak of.
enum class Trait : uint64_t {
  none = 0,
  salu = 1 << 0,
  valu = 1 << 1,  ///< Any vector ALU instruction but a matrix one.
  trans = 1 << 2,
  not_trans = 1 << 3,
  dot = 1 << 4,
  not_dot = 1 << 5,
  partial_result = 1 << 6,  ///< SDWA or op_sel moves the result's bits.
  dpp = 1 << 7,
  lane_access = 1 << 8,  ///< v_readlane and v_writelane.
  lane_read = 1 << 9,    ///< v_readlane and v_readfirstlane.
  lane_swap = 1 << 10,
  div_fmas = 1 << 11,
  xdl = 1 << 12,  ///< A matrix instruction on types narrower than f32.
  sgemm = 1 << 13,
  dgemm4 = 1 << 14,
  dgemm16 = 1 << 15,
  agpr_read = 1 << 16,
  agpr_write = 1 << 17,
  vmem = 1 << 18,
  lds = 1 << 19,
  wide_store = 1 << 20,  ///< More than 64 bits of data, and no SGPR offset.
  setreg = 1 << 21,
  getreg = 1 << 22,
  late_m0_reader = 1 << 23,
  flag_reader = 1 << 24,  ///< Takes vccz or execz as data.
  writes_sgpr = 1 << 25,  ///< A vector ALU instruction with a scalar result, exec included.
  wmma = 1 << 26,
  narrow_wmma = 1 << 27,  ///< On types narrower than f32; other vector instructions run beside it.
  wide_offset_store = 1 << 28,
  mixes_low = 1 << 29,     ///< v_fma_mixlo_f16.
  working_valu = 1 << 30,  ///< Any vector ALU instruction but v_nop.
  smem = 1ULL << 31,
  lane_permutation = 1ULL << 32,
  compares_to_exec = 1ULL << 33,
  float_atomic = 1ULL << 34,
  sets_denormals = 1ULL << 35,
  sets_mode = 1ULL << 36,
  tensor = 1ULL << 37,
  reads_exec_elsewhere = 1ULL << 38,  ///< Outside the vector ALU.
  writes_s102 = 1ULL << 39,           ///< Or s103.
  reads_scratch_base = 1ULL << 40,
  writes_half_vcc = 1ULL << 41,
  branches_on_vcc = 1ULL << 42,
  fma_f64 = 1ULL << 43,
  setvskip = 1ULL << 44,
  setreg_vskip = 1ULL << 45,  ///< An s_setreg whose field holds that bit of MODE.
  gets_mode = 1ULL << 46,
  sets_trap_status = 1ULL << 47,
  returns_from_trap = 1ULL << 48,
  sets_priority = 1ULL << 49,  ///< Or halts.

  dgemm = dgemm4 | dgemm16,
  mfma = xdl | sgemm | dgemm,
  memory = vmem | lds,
};
COMBER_FLAGS(Trait)

Trait traits_of(const Step& step);

/// How the second instruction depends on the first.
enum class Link : uint8_t {
  always,
  reads_vector,
  reads_scalar,
  reads_lane_select,
  reads_factor,  ///< Any matrix source but the accumulator.
  reads_same_accumulator,
  reads_foreign_accumulator,  ///< It is the result of another opcode.
  reads_shifted_accumulator,  ///< It overlaps the first one's result without being it.
  reads_as_other_opcode,      ///< Anything but accumulating with the same opcode.
  writes_vector,
  writes_as_other_opcode,
  overwrites_accumulator,
  overwrites_store_data,
  overwrites_factor,
  overwrites_source,  ///< exec and m0 included.
  second_writes_exec,
  aliases_scratch_base,
  first_writes_exec,
  first_writes_vcc,
  first_writes_m0,
  same_hardware_register,
};
bool are_linked(Link link, const Step& first, const Step& second);

/// What a rule's distance is counted in.
enum class Measure : uint8_t {
  wait_states,
  states_or_valu,  ///< A vector ALU instruction or a wait for any counter is enough too.
  valus,
  working_valus,
  valus_or_drain,    ///< A memory instruction, a wait for va_vdst or two transcendental instructions are enough too.
  scalar_results,    ///< So is a wait for sa_sdst and va_sdst.
  sources_read,      ///< Vector instructions, or a wait for vm_vsrc.
  salus,             ///< Or a wait for all scalar loads.
  vector_to_scalar,  ///< Vector instructions with a scalar result, or a wait for sa_sdst.
  vcc_writes,        ///< Of the whole pair.
  tensor_waits,
};
inline constexpr unsigned measure_count = static_cast<unsigned>(Measure::tensor_waits) + 1;

/// More than any rule asks for.
inline constexpr int whole_distance = 100;
int counts_as(Measure measure, const isa::Target& target, const Step& step, Trait traits);
/// An MFMA's passes; for a WMMA, how many vector instructions run beside it.
int passes_of(const isa::Target& target, const Step& step);

/// `base`, plus the first instruction's passes if `plus_passes`.
struct Distance {
  int8_t base = 0;
  bool plus_passes = false;
  int8_t at_two_passes = -1;  ///< Replaces the sum for the shortest matrix instructions.
};

enum class Llc22 : uint8_t { keeps_it, lacks_it, lacks_it_for_pairs };

struct SpacingRule {
  const char* cause;
  Trait first;
  Trait second;
  Link link;
  isa::PerChip<Distance> distances;
  Measure measure = Measure::wait_states;
  Llc22 llc22 = Llc22::keeps_it;
};
std::span<const SpacingRule> spacing_rules();

}  // namespace comber::check

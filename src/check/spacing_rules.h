#pragma once

#include <array>
#include <span>

#include "check/listing.h"
#include "support/flags.h"

namespace comber::check {

/// The kinds of instruction that the manuals' tables of wait states speak of.
enum class Trait : uint32_t {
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

  dgemm = dgemm4 | dgemm16,
  mfma = xdl | sgemm | dgemm,
  memory = vmem | lds,
};
COMBER_FLAGS(Trait)

Trait traits_of(const Step& step);

/// How the second instruction depends on the first.
enum class Link : uint8_t {
  reads_vector,
  reads_scalar,
  reads_lane_select,
  reads_factor,  ///< Any matrix source but the accumulator.
  reads_same_accumulator,
  reads_shifted_accumulator,  ///< It overlaps the first one's result without being it.
  reads_as_other_opcode,      ///< Anything but accumulating with the same opcode.
  writes_vector,
  writes_as_other_opcode,
  overwrites_accumulator,
  overwrites_store_data,
  first_writes_exec,
  first_writes_vcc,
  first_writes_m0,
  same_hardware_register,
};
bool are_linked(Link link, const Step& first, const Step& second);

/// Wait states: `base`, plus the first instruction's passes if `plus_passes`.
struct Distance {
  int8_t base = 0;
  bool plus_passes = false;
  int8_t at_two_passes = -1;  ///< Replaces the sum for the shortest matrix instructions.
};

struct SpacingRule {
  const char* cause;
  Trait first;
  Trait second;
  Link link;
  std::array<Distance, isa::chip_count> distances;
};
std::span<const SpacingRule> spacing_rules();

}  // namespace comber::check

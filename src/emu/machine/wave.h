#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "emu/coherence/knowledge.h"
#include "emu/float_formats.h"
#include "emu/machine/counters.h"
#include "emu/machine/hazards.h"
#include "emu/machine/step.h"

namespace comber::emu {

struct Group;
struct Machine;

inline constexpr unsigned max_lanes = 64;
/// A vector register.
using Lanes = std::array<uint32_t, max_lanes>;

/// The set bits of a lane mask, for a range-based loop.
struct EachLane {
  uint64_t mask;

  [[nodiscard]] EachLane begin() const { return *this; }
  [[nodiscard]] static EachLane end() { return {0}; }
  unsigned operator*() const { return std::countr_zero(mask); }
  void operator++() { mask &= mask - 1; }
  bool operator==(const EachLane&) const = default;
};

/// The MODE register. f32 has fields of its own; f16 shares f64's.
struct Mode {
  static constexpr uint32_t dx10_clamp = 1 << 8, ieee = 1 << 9, f16_overflow = 1 << 23, index_registers = 1 << 27;

  uint32_t bits = 0;

  [[nodiscard]] bool has(uint32_t flag) const { return (bits & flag) != 0; }
  [[nodiscard]] Rounding rounding(bool is_f32) const { return static_cast<Rounding>(bits >> (is_f32 ? 0 : 2) & 3); }
  [[nodiscard]] bool flushes_inputs(bool is_f32) const { return !has(is_f32 ? 1 << 4 : 1 << 6); }
  [[nodiscard]] bool flushes_results(bool is_f32) const { return !has(is_f32 ? 1 << 5 : 1 << 7); }
};

struct Wave {
  /// A wave that is `yielding` lets the others have their turn.
  enum class State : uint8_t { running, yielding, at_barrier, ended };

  Wave(Machine& owner, Group& parent, uint32_t position);

  Machine& machine;
  Group& group;
  const isa::Target& target;
  const uint32_t index;  ///< In its workgroup.
  uint32_t number = 0;   ///< In the launch.
  const unsigned lane_count;
  const uint64_t all_lanes;

  State state = State::ended;
  uint64_t pc = 0;  ///< While an instruction runs, the address of the next.
  /// What changes the meaning of register numbers: s_set_vgpr_msb's bits, or M0 while indexing is on.
  uint32_t register_window = 0;
  Mode mode;
  std::array<uint32_t, isa::reg::v0> sgprs{};  ///< With the special registers; `null` stays zero.
  /// Left uninitialised, so that registers which the kernel does not ask for cost no memory.
  std::unique_ptr<std::array<Lanes, isa::reg::end - isa::reg::v0>> vgprs;
  std::vector<uint8_t> scratch;  ///< One lane after another.
  uint64_t scratch_address = 0;  ///< What FLAT_SCRATCH must hold.
  uint64_t awaited_barrier = 0;
  int joined_barrier = 0;  ///< A named one, or zero.
  bool named_barrier_complete = false;
  /// Cycles that the last LDS instruction needed, and how many of them bank conflicts caused; only for statistics.
  uint16_t lds_cycles = 0;
  uint16_t lds_conflicts = 0;
  Counters counters;
  Knowledge knowledge;
  RecentSteps recent;

  [[nodiscard]] Lanes& vgpr(unsigned reg) const { return (*vgprs)[reg - isa::reg::v0]; }
  [[nodiscard]] uint64_t pair(unsigned reg) const { return sgprs[reg] | uint64_t{sgprs[reg + 1]} << 32; }
  void set_pair(unsigned reg, uint64_t value) {
    sgprs[reg] = value;
    sgprs[reg + 1] = value >> 32;
  }
  [[nodiscard]] uint64_t exec() const { return pair(isa::reg::exec) & all_lanes; }
  [[nodiscard]] uint64_t vcc() const { return pair(isa::reg::vcc) & all_lanes; }
  [[nodiscard]] uint32_t m0() const { return sgprs[isa::reg::m0]; }
  [[nodiscard]] bool scc() const { return sgprs[isa::reg::scc] != 0; }
  void set_scc(bool value) { sgprs[isa::reg::scc] = value ? 1 : 0; }
  /// Writes one SGPR or two, as the wave's size requires.
  void set_mask(isa::Reg reg, uint64_t mask) {
    if (reg == isa::reg::null) return;
    sgprs[reg] = mask;
    if (lane_count == 64) sgprs[reg + 1] = mask >> 32;
  }

  /// A constant, or one or two scalar registers. An absent operand is zero.
  [[nodiscard]] uint64_t scalar(const isa::Operand& operand) const {
    if (!is_register(operand)) return operand.count == 2 ? operand.value : static_cast<uint32_t>(operand.value);
    if (operand.reg >= isa::reg::flat_scratch_base || operand.reg == isa::reg::null) return special(operand);
    return operand.count == 1 ? sgprs[operand.reg] : pair(operand.reg);
  }
  void set_scalar(const isa::Operand& operand, uint64_t value) {
    if (operand.reg == isa::reg::null) return;
    sgprs[operand.reg] = value;
    if (operand.count == 2) sgprs[operand.reg + 1] = value >> 32;
  }
  /// One lane of one or two vector registers, or a scalar operand.
  [[nodiscard]] uint64_t lane_value(const isa::Operand& operand, unsigned lane) const {
    if (!is_vector(operand)) return scalar(operand);
    return vgpr(operand.reg)[lane] | (operand.count > 1 ? uint64_t{vgpr(operand.reg + 1)[lane]} << 32 : 0);
  }

  /// Names the wave and the instruction, for a message.
  [[nodiscard]] std::string describe(const Step& step) const;

 private:
  [[nodiscard]] uint64_t special(const isa::Operand& operand) const;
};

std::string register_name(isa::Reg reg);

}  // namespace comber::emu

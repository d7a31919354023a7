#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "emu/machine/program.h"
#include "emu/timing/costs.h"

namespace comber::emu {

/// Of a compute unit, or of a workgroup processor where there are those.
inline constexpr unsigned simds_per_unit = 4;

/// An executed instruction.
struct Executed {
  uint32_t step;
  uint16_t lds_cycles;
  bool jumped;
};
/// The events of each wave.
using GroupTrace = std::vector<std::vector<Executed>>;

/// The modelled cycles that one compute unit takes for these workgroups, holding `resident` of them at a time.
/// Waves issue in order, and whichever is ready first gets a contested pipe first.
uint64_t replay(const isa::Target& target, const Program& program, std::span<const GroupTrace* const> groups,
                unsigned resident, const Latencies& latencies);

}  // namespace comber::emu

#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <vector>

#include "emu/emulator.h"
#include "emu/machine/lds.h"
#include "emu/machine/memory.h"
#include "emu/machine/program.h"
#include "emu/machine/wave.h"

namespace comber::emu {

/// What all the waves of a launch share.
struct Machine {
  Machine(const isa::Target& chip, Memory& global, Program::Code code, RegisterLimits limits)
      : target(chip), memory(global), program(target, code, limits) {}

  const isa::Target target;
  Memory& memory;
  Program program;
  std::vector<uint8_t> gds;
  uint32_t scratch_bytes = 0;  ///< Per lane.
  bool counts_lds_cycles = false;
  Report report;
  std::vector<uint64_t> warned_pairs;

  /// Whether a warning about these two instructions is still to be reported.
  bool is_new_warning(uint32_t first_step, uint32_t second_step);
};

struct NamedBarrier {
  unsigned members = 0;
  unsigned signals = 0;
};

struct Group {
  std::array<uint32_t, 3> id{};
  std::deque<Wave> waves;
  Lds lds;
  unsigned live_waves = 0;
  unsigned arrived_waves = 0;
  uint64_t released_barriers = 0;
  std::vector<NamedBarrier> named_barriers;  ///< From number 1 on.

  /// The two halves of a barrier. Waves that have ended do not count.
  void signal_barrier(Wave& wave);
  void await_barrier(Wave& wave) const;
  void end_wave(Wave& wave);

 private:
  void release_if_complete();
};

}  // namespace comber::emu

#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "emu/coherence/coherence.h"
#include "emu/emulator.h"
#include "emu/machine/memory.h"
#include "emu/machine/program.h"
#include "emu/machine/wave.h"

namespace comber::emu {

class Pipeline;

struct Grid {
  std::string_view kernel;
  std::array<uint32_t, 3> groups{1, 1, 1};
  uint32_t waves_per_group = 1;
  bool is_cooperative = false;

  /// Workgroups are counted along x first.
  [[nodiscard]] std::array<uint32_t, 3> group_id(uint64_t number) const;
};

/// What all the waves of a launch share.
struct Machine {
  Machine(const isa::Target& chip, Memory& global, Program::Code code, RegisterLimits limits, Grid shape = {})
      : target(chip),
        grid(shape),
        memory(global),
        program(target, code, limits),
        coherence(target, program, grid.waves_per_group) {}

  const isa::Target target;
  const Grid grid;
  Memory& memory;
  Program program;
  Coherence coherence;
  std::vector<uint8_t> gds;
  Pipeline* pipeline = nullptr;  ///< Of a shader.
  uint32_t scratch_bytes = 0;    ///< Per lane.
  bool counts_lds_cycles = false;
  Report report;
  std::vector<uint64_t> warned_pairs;

  /// Whether a warning about these two instructions is still to be reported.
  bool is_new_warning(uint32_t first_step, uint32_t second_step);
  /// For a message; `number` counts through the whole launch.
  [[nodiscard]] std::string describe_wave(uint64_t number) const;
};

struct Lds {
  std::vector<uint8_t> bytes;
  /// The clock runs on from one workgroup to the next, so what an earlier one has left here counts as settled.
  Shadow shadow;
};

struct NamedBarrier {
  unsigned members = 0;
  unsigned signals = 0;
  Rendezvous arriving;
  Rendezvous released;
};

struct Group {
  std::array<uint32_t, 3> id{};
  std::deque<Wave> waves;
  Lds lds;
  unsigned live_waves = 0;
  unsigned arrived_waves = 0;
  uint64_t released_barriers = 0;
  Rendezvous arriving;
  Rendezvous released;
  std::vector<NamedBarrier> named_barriers;  ///< From number 1 on.

  /// The two halves of a barrier. Waves that have ended do not count.
  void signal_barrier(Wave& wave);
  void await_barrier(Wave& wave) const;
  void end_wave(Wave& wave);

 private:
  void release_if_complete(Coherence& coherence);
};

}  // namespace comber::emu

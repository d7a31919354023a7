#include "interpret/workgroup.h"

#include <algorithm>
#include <deque>

#include "interpret/control.h"
#include "support/bits.h"

namespace comber::interpret {
namespace {

constexpr unsigned turn_length = 4096;

/// Lets waves go on once all that have not ended have signalled the barrier that they wait for.
void open_barrier(std::deque<Wave>& waves) {
  uint64_t completed = ~uint64_t{0};
  for (const Wave& wave : waves) {
    if (wave.state != Wave::State::ended) completed = std::min(completed, wave.signals);
  }
  for (Wave& wave : waves) {
    if (wave.state == Wave::State::at_barrier && wave.signals == completed) wave.state = Wave::State::running;
  }
}

void run_workgroup(Dispatch& dispatch, std::array<uint32_t, 3> id, uint64_t step_limit) {
  Object lds{.name = "LDS", .space = Space::lds, .size = dispatch.lds_bytes};
  lds.allocate();
  const unsigned wave_size = dispatch.stage.target.wave_size;
  const auto& size = dispatch.launch.group_size;
  const uint32_t items = size[0] * size[1] * size[2];
  std::deque<Wave> waves;
  for (uint32_t first = 0; first < items; first += wave_size) {
    Wave& wave = waves.emplace_back(Wave{dispatch, lds, id, first, Stack(wave_size)});
    start_kernel(wave, low_mask(std::min(wave_size, items - first)));
  }
  uint64_t steps = 0;
  while (std::ranges::any_of(waves, [](const Wave& wave) { return wave.state != Wave::State::ended; })) {
    for (Wave& wave : waves) steps += run_turn(wave, turn_length);
    open_barrier(waves);
    if (steps > step_limit) fail("stopped at the step limit: a workgroup has run {} instructions", step_limit);
  }
}

}  // namespace

void run_workgroups(Dispatch& dispatch, uint64_t step_limit) {
  const auto& groups = dispatch.launch.groups;
  for (uint32_t z = 0; z < groups[2]; ++z) {
    for (uint32_t y = 0; y < groups[1]; ++y) {
      for (uint32_t x = 0; x < groups[0]; ++x) run_workgroup(dispatch, {x, y, z}, step_limit);
    }
  }
}

}  // namespace comber::interpret

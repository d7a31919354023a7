#include "emu/machine/machine.h"

#include <algorithm>

#include "support/error.h"

namespace comber::emu {

std::array<uint32_t, 3> Grid::group_id(uint64_t number) const {
  return {static_cast<uint32_t>(number % groups[0]), static_cast<uint32_t>(number / groups[0] % groups[1]),
          static_cast<uint32_t>(number / groups[0] / groups[1])};
}

std::string Machine::describe_wave(uint64_t number) const {
  const auto id = grid.group_id(number / grid.waves_per_group);
  return fmt::format("wave {} of workgroup ({}, {}, {})", number % grid.waves_per_group, id[0], id[1], id[2]);
}

bool Machine::is_new_warning(uint32_t first_step, uint32_t second_step) {
  constexpr size_t most_reported = 16;
  const uint64_t pair = uint64_t{std::min(first_step, second_step)} << 32 | std::max(first_step, second_step);
  if (warned_pairs.size() == most_reported || std::count(warned_pairs.begin(), warned_pairs.end(), pair) != 0)
    return false;
  warned_pairs.push_back(pair);
  return true;
}

void Group::signal_barrier(Wave& wave) {
  if (wave.awaited_barrier > released_barriers) fail("it signals the barrier again without having waited for it");
  wave.machine.coherence.arrive_in_group(wave);
  wave.awaited_barrier = released_barriers + 1;
  ++arrived_waves;
  release_if_complete(wave.machine.coherence);
}

void Group::await_barrier(Wave& wave) const {
  // The last wave to arrive runs on, so that the order of turns varies from one barrier to the next.
  wave.state = wave.awaited_barrier > released_barriers ? Wave::State::at_barrier : Wave::State::running;
  if (wave.state == Wave::State::running) wave.knowledge.leave_barrier(wave.machine.coherence.history, released);
}

void Group::end_wave(Wave& wave) {
  wave.counters.wait_for_all();
  wave.machine.coherence.arrive_in_group(wave);
  wave.state = Wave::State::ended;
  if (wave.awaited_barrier > released_barriers) --arrived_waves;
  --live_waves;
  release_if_complete(wave.machine.coherence);
}

void Group::release_if_complete(Coherence& coherence) {
  if (arrived_waves == 0 || arrived_waves < live_waves) return;
  arrived_waves = 0;
  ++released_barriers;
  released = arriving;
  coherence.release(*this, released);
  for (Wave& wave : waves) {
    if (wave.state == Wave::State::at_barrier) await_barrier(wave);
  }
}

}  // namespace comber::emu

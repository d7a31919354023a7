#include "emu/coherence/coherence.h"

#include <algorithm>

#include "emu/machine/machine.h"

namespace comber::emu {

Time Coherence::control_caches(Wave& wave, const Step& step) {
  if (caches.invalidated_by(step) == Cache::none && !caches.writes_back(step)) return 0;
  wave.knowledge.emptied |= caches.invalidated_by(step);
  return history.add({.step = &step,
                      .past = wave.knowledge.certain_past(history),
                      .wave = wave.number,
                      .kind = Event::Kind::cache_operation});
}

void Coherence::arrive(const Wave& wave, Rendezvous& barrier) {
  barrier.arrivals = history.add(
      {.past = wave.knowledge.past, .also = barrier.arrivals, .wave = wave.number, .kind = Event::Kind::arrival});
}

void Coherence::arrive_in_group(Wave& wave) {
  arrive(wave, wave.group.arriving);
  Knowledge& knowledge = wave.knowledge;
  knowledge.arrival = history.now();
  knowledge.emptied_at_barrier |= knowledge.emptied;
  knowledge.oldest_unfinished_at_arrival = wave.counters.oldest_lds_change();
}

void Coherence::release(const Group& group, Rendezvous& barrier) const {
  barrier.is_of_whole_group = true;
  barrier.lds_settled = history.now() + 1;
  for (const Wave& wave : group.waves) {
    const Knowledge& knowledge = wave.knowledge;
    const bool has_gone_on = knowledge.latest_lds_access > knowledge.arrival;
    barrier.lds_settled = std::min({barrier.lds_settled, knowledge.oldest_unfinished_at_arrival,
                                    has_gone_on ? std::max<Time>(knowledge.arrival, 1) : never});
  }
}

bool Coherence::is_full() const {
  // A turn adds fewer events than this again, so a time fits a stamp.
  constexpr Time most_events = 1 << 23;
  constexpr size_t most_cells = 1 << 25;
  // Searches along a long chain of signals must not make a launch quadratic.
  const uint64_t most_search_steps = (uint64_t{1} << 24) + uint64_t{64} * history.now();
  return history.now() > most_events || shadow.cell_count() > most_cells || history.search_steps() > most_search_steps;
}

void Coherence::forget() {
  history.clear();
  store_buffering = {};
  shadow.clear();
}

void Coherence::forget(Group& group) {
  group.lds.shadow.clear();
  group.arriving = group.released = {};
  for (NamedBarrier& barrier : group.named_barriers) barrier.arriving = barrier.released = {};
  for (Wave& wave : group.waves) {
    wave.knowledge = {};
    wave.counters.forget_events();
  }
}

}  // namespace comber::emu

#include "emu/coherence/history.h"

#include <algorithm>

namespace comber::emu {

Time History::add(const Event& event) {
  events_.push_back(event);
  if (event.kind == Event::Kind::cache_operation) {
    if (event.wave >= cache_operations_.size()) cache_operations_.resize(event.wave + 1);
    cache_operations_[event.wave].push_back(now());
  }
  return now();
}

std::span<const Time> History::cache_operations(uint32_t wave, Time until) const {
  if (wave >= cache_operations_.size()) return {};
  const std::vector<Time>& all = cache_operations_[wave];
  return {all.begin(), std::ranges::upper_bound(all, until)};
}

History::Search& History::search_from(Time root) {
  if (const auto known = std::ranges::find(searches_, root, &Search::root); known != searches_.end()) return *known;
  Search& search = searches_[searches_started_++ % searches_.size()];
  for (const uint32_t wave : search.waves_met) search.latest[wave] = 0;
  search.waves_met.clear();
  search.root = root;
  search.frontier.assign(1, root);
  return search;
}

Time History::latest(Time event, uint32_t wave, Time since) {
  if (events_[event].wave == wave) return event >= since ? event : 0;
  if (events_[event].past < since) return 0;
  Search& search = search_from(events_[event].past);
  std::vector<Time>& frontier = search.frontier;
  if (wave >= search.latest.size()) search.latest.resize(wave + 1);
  while (search.latest[wave] == 0 && !frontier.empty() && frontier.front() >= since) {
    const Time time = frontier.front();
    // Every edge to a node comes from a later one, so all its copies are in the heap by now.
    while (!frontier.empty() && frontier.front() == time) {
      std::ranges::pop_heap(frontier);
      frontier.pop_back();
    }
    ++search_steps_;
    const Event& met = events_[time];
    for (const Time earlier : {met.past, met.also}) {
      if (earlier == 0) continue;
      frontier.push_back(earlier);
      std::ranges::push_heap(frontier);
    }
    if (met.wave == Event::no_wave) continue;
    if (met.wave >= search.latest.size()) search.latest.resize(met.wave + 1);
    if (search.latest[met.wave] != 0) continue;
    search.latest[met.wave] = time;
    search.waves_met.push_back(met.wave);
  }
  return search.latest[wave] >= since ? search.latest[wave] : 0;
}

}  // namespace comber::emu

#include "emu/coherence/knowledge.h"

#include <algorithm>

namespace comber::emu {

void Knowledge::observe(History& history, Time load, Time write) {
  constexpr size_t most_kept = 1024;
  if (write == certain_ || (!signals_.empty() && signals_.back().write == write)) return;
  if (signals_.size() == most_kept) {
    certain_ = past;
    signals_.clear();
  }
  signals_.push_back({load, write});
  past = history.join(past, write);
}

void Knowledge::leave_barrier(History& history, const Rendezvous& barrier) {
  // Where the barrier includes all that the wave knows, its waves share one node, and so one search.
  const bool is_included = barrier.is_of_whole_group && arrival <= barrier.arrivals && past == history[arrival].past;
  past = is_included ? barrier.arrivals : history.join(past, barrier.arrivals);
  certain_ = past;
  signals_.clear();
  lds_settled = std::max(lds_settled, barrier.lds_settled);
  has_stored = false;
}

Time Knowledge::certain_past(History& history) {
  const auto is_finished = [&](Signal signal) { return history[signal.load].finished != never; };
  if (std::ranges::all_of(signals_, is_finished)) {
    certain_ = past;
  } else {
    for (const Signal signal : signals_) {
      if (is_finished(signal)) certain_ = history.join(certain_, signal.write);
    }
  }
  std::erase_if(signals_, is_finished);
  return certain_;
}

}  // namespace comber::emu

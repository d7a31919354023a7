#include "emu/coherence/store_buffering.h"

#include <algorithm>

namespace comber::emu {

void StoreBuffering::note_overwrite(const History& history, Time load, Time store) {
  if (!overwrites_.empty() && history[overwrites_.back().store].wave != history[store].wave) overwrites_.clear();
  overwrites_.push_back({load, store});
}

void StoreBuffering::note_signal(const History& history, Time store, Time load, uint64_t address) {
  constexpr size_t most_compared = 64;
  if (overwrites_.empty() || overwrites_.size() > most_compared) return;
  if (history[overwrites_.back().store].wave != history[load].wave) return;
  const auto found = std::ranges::lower_bound(stores_, store, {}, &Store::time);
  if (found == stores_.end() || found->time != store || found->address != address) return;
  if (history[store].step->memory.bytes != history[load].step->memory.bytes) return;

  bool has_cycle = false;
  for (const Overwrite overwrite : overwrites_) {
    if (history[overwrite.load].wave != history[store].wave || overwrite.load < store) continue;
    const bool both_waited = history[store].finished <= overwrite.load && history[overwrite.store].finished <= load;
    if (both_waited) return;
    has_cycle = true;
  }
  if (has_cycle) older_value_ = found->old;
}

}  // namespace comber::emu

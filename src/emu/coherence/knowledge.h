#pragma once

#include <vector>

#include "emu/coherence/caches.h"
#include "emu/coherence/history.h"

namespace comber::emu {

/// What the waves that arrive at a barrier hand to those that leave it.
struct Rendezvous {
  Time arrivals = 0;
  Time lds_settled = 0;  ///< See Knowledge.
  bool is_of_whole_group = false;
};

/// What a wave has learnt of other waves, through barriers and signals.
struct Knowledge {
  Time past = 0;
  /// LDS accesses before this time are ordered before the wave's, and have finished. It only saves searches.
  Time lds_settled = 1;
  Time latest_lds_access = 0;
  Time arrival = 0;                           ///< At the barrier of the whole workgroup.
  Time oldest_unfinished_at_arrival = never;  ///< Of its LDS accesses.
  bool has_stored = false;                    ///< Since the last barrier.
  Cache emptied = Cache::none;                ///< Invalidated since the wave's last plain load.
  Cache emptied_at_barrier = Cache::none;

  /// The wave's `load` has read what the node `write` left.
  void observe(History& history, Time load, Time write);
  void leave_barrier(History& history, const Rendezvous& barrier);
  /// The part of `past` that does not depend on unfinished loads.
  Time certain_past(History& history);

 private:
  struct Signal {
    Time load;
    Time write;
  };

  Time certain_ = 0;
  std::vector<Signal> signals_;  ///< Those that `certain_` does not include.
};

}  // namespace comber::emu

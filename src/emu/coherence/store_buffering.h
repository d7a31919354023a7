#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "emu/coherence/history.h"

namespace comber::emu {

/// Two waves each store a flag, and then load the other's. Unless both wait in between, both may see the old value.
/// Relaxed atomics allow that, so it cannot be reported. It is made to happen instead.
class StoreBuffering {
 public:
  /// A store of one or two dwords to one address is about to replace `old`.
  void note_store(Time store, uint64_t address, uint64_t old) { stores_.push_back({store, address, old}); }
  /// An atomic store has replaced what another wave's atomic load saw.
  void note_overwrite(const History& history, Time load, Time store);
  /// An atomic load meets a store that nothing orders before it.
  void note_signal(const History& history, Time store, Time load, uint64_t address);
  /// What the current load is to give in place of what it has read.
  std::optional<uint64_t> take_older_value() { return std::exchange(older_value_, std::nullopt); }

 private:
  struct Store {
    Time time;
    uint64_t address;
    uint64_t old;
  };
  struct Overwrite {
    Time load;
    Time store;
  };

  std::vector<Store> stores_;          ///< By time.
  std::vector<Overwrite> overwrites_;  ///< Those of one wave, the latest to make any.
  std::optional<uint64_t> older_value_;
};

}  // namespace comber::emu

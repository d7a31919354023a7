#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "emu/coherence/history.h"
#include "emu/machine/step.h"

namespace comber::emu {

/// Chips without a counter of their own for stores, samples or scalar loads use `load` and `lds` for them.
enum class Counter : uint8_t { load, store, lds, scalar, async, tensor, sample, exports };
inline constexpr unsigned counter_count = 8;

/// What a memory operation has added to the history, in each address space that it touches.
struct Events {
  Time global = 0;
  Time lds = 0;
};

/// A memory operation that no wait has covered yet.
struct Operation {
  const Step* step = nullptr;
  uint64_t lanes = 0;  ///< Those in which it writes its result.
  Events events;
  Order order = Order::unordered;
};

/// A wave's unfinished memory operations. One finishes only when a wait, or a full counter, proves that it has.
///
/// Results are written at issue. That cannot be told from writing them last, because touching them earlier is a fault.
class Counters {
 public:
  /// `history` learns when events finish. Without one, operations must have none.
  void reset(const isa::Target& target, History* history = nullptr);
  /// As at the end of a wave.
  void wait_for_all();

  /// The counter that this chip uses for the kind of operation that `counter` names.
  [[nodiscard]] Counter merged(Counter counter) const { return merged_[static_cast<unsigned>(counter)]; }
  void issue(Counter counter, const Operation& operation);
  void wait(Counter counter, unsigned most_left);

  /// Fails if the instruction touches a register that an unfinished operation writes.
  void check(const Wave& wave, const Step& step) const {
    if (unfinished_results_ == 0) return;
    for (unsigned index = 0; index < step.register_count; ++index) check(wave, step, step.registers[index]);
  }
  void check(const Wave& wave, const Step& step, const RegisterUse& use) const {
    unsigned writers = 0;
    for (unsigned offset = 0; offset < use.count; ++offset) writers |= writers_[use.first + offset];
    if (writers != 0) check_lanes(wave, step, use);
  }

  /// The oldest unfinished operation on LDS that is no plain read.
  [[nodiscard]] Time oldest_lds_change() const;
  void forget_events();

 private:
  void count_result(const Operation& operation, int change);
  void check_lanes(const Wave& wave, const Step& step, const RegisterUse& use) const;

  History* history_ = nullptr;
  unsigned unfinished_results_ = 0;
  std::array<uint8_t, isa::reg::end> writers_{};
  std::array<std::vector<Operation>, counter_count> queues_;
  std::array<Counter, counter_count> merged_{};
  std::array<uint8_t, counter_count> capacity_{};
  bool loads_overwrite_in_order_ = false;
};

}  // namespace comber::emu

#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "emu/machine/step.h"

namespace comber::emu {

/// The number of an event, in the order of execution. Zero is none.
using Time = uint32_t;
inline constexpr Time never = ~Time{0};

/// A node of the happens-before graph. Its edges lead to earlier events.
struct Event {
  enum class Kind : uint8_t {
    global_access,
    lds_access,
    cache_operation,
    arrival,   ///< At a barrier. `also` is the arrival before it.
    sequence,  ///< What a reader of an atomic's result learns: `past` is the atomic, and `also` the write that it read.
    join,
  };
  static constexpr uint32_t no_wave = ~uint32_t{0};

  const Step* step = nullptr;
  Time past = 0;  ///< What its wave had learnt of other waves.
  Time also = 0;
  Time finished = never;    ///< Its wave's events from this time on come after its end.
  uint32_t wave = no_wave;  ///< Counted through the whole launch.
  Kind kind = Kind::join;
  bool has_one_address = false;  ///< In all its lanes.
  bool may_release = false;      ///< A store that has earlier stores of its wave to announce.
};

/// What the waves of a launch have done to memory, and what each knew of the others at the time.
///
/// Vector clocks would cost every atomic a step for each wave of the launch. Here synchronising adds one node, and only
/// a conflict pays for a search, which stops at the age of the earlier access.
class History {
 public:
  [[nodiscard]] Time now() const { return events_.size() - 1; }
  [[nodiscard]] const Event& operator[](Time time) const { return events_[time]; }
  Time add(const Event& event);
  /// A node that comes after both.
  Time join(Time a, Time b) { return a == 0 || a == b ? b : b == 0 ? a : add({.past = a, .also = b}); }
  /// Notes that an event has ended, before its wave's events from `time` on.
  void finish(Time event, Time time) { events_[event].finished = std::min(events_[event].finished, time); }
  /// How many nodes all searches have visited.
  [[nodiscard]] uint64_t search_steps() const { return search_steps_; }
  void clear() { *this = {}; }

  /// The access that left a node in memory.
  [[nodiscard]] Time access_of(Time node) const {
    return events_[node].kind == Event::Kind::sequence ? events_[node].past : node;
  }
  /// The last event of `wave` that happens before `event`, or is it; zero if none does from `since` on.
  Time latest(Time event, uint32_t wave, Time since);
  /// A wave's invalidations and write-backs, up to and including `until`.
  [[nodiscard]] std::span<const Time> cache_operations(uint32_t wave, Time until) const;

 private:
  /// A walk from one node into the past, latest first. The next question about that node resumes it.
  struct Search {
    Time root = 0;
    std::vector<Time> frontier;  ///< A heap.
    std::vector<Time> latest;    ///< By wave.
    std::vector<uint32_t> waves_met;
  };

  Search& search_from(Time root);

  std::vector<Event> events_{1};
  std::vector<std::vector<Time>> cache_operations_;  ///< By wave.
  std::array<Search, 8> searches_;
  uint64_t search_steps_ = 0;
  unsigned searches_started_ = 0;
};

}  // namespace comber::emu

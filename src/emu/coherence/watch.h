#pragma once

#include <array>
#include <cstdint>

#include "emu/coherence/shadow.h"

namespace comber::emu {

struct Wave;

/// Compares one instruction's accesses to one address space with the earlier ones, and records them.
class Watch {
 public:
  Watch(Wave& wave, const Step& step, Event::Kind kind) : wave_(wave), step_(step), kind_(kind) {}

  /// Comes before the accesses. Only the first call counts.
  void start(bool has_one_address = false) {
    if (time_ == 0) add_event(has_one_address);
  }
  /// Zero if the instruction has not touched this address space.
  [[nodiscard]] Time time() const { return time_; }

  [[gnu::always_inline]] void read(uint64_t address, unsigned size, unsigned lane) {
    const Stamp stamp = make_stamp(time_, lane);
    shadow_->for_cells(address, size, [&](Shadow::Cell& cell, uint64_t at) {
      if (is_open(cell.write)) check(cell.write, at, lane);
      cell.earlier_read = cell.read < turn_start_ ? cell.read : cell.earlier_read;
      cell.read = stamp;
    });
  }

  [[gnu::always_inline]] void write(uint64_t address, unsigned size, unsigned lane, bool changes) {
    if (!changes) return rewrite(address, size, lane);
    const Stamp stamp = make_stamp(time_, lane);
    shadow_->for_cells(address, size, [&](Shadow::Cell& cell, uint64_t at) {
      check_all(cell, at, lane);
      cell.write = stamp;
    });
  }

  /// An atomic read-modify-write.
  void update(uint64_t address, unsigned size, unsigned lane);

 private:
  /// Whether an earlier access still has to be compared with this one.
  [[nodiscard]] bool is_open(Stamp earlier) const {
    return earlier >= settled_ && accepted_[time_of(earlier) % accepted_.size()] != time_of(earlier);
  }
  [[gnu::always_inline]] void check_all(const Shadow::Cell& cell, uint64_t address, unsigned lane) {
    if (is_open(cell.write)) check(cell.write, address, lane);
    if (is_open(cell.read)) check(cell.read, address, lane);
    if (is_open(cell.earlier_read)) check(cell.earlier_read, address, lane);
  }
  void add_event(bool has_one_address);
  void check(Stamp earlier, uint64_t address, unsigned lane);
  /// A store of the value that is already there.
  void rewrite(uint64_t address, unsigned size, unsigned lane);

  Wave& wave_;
  const Step& step_;
  Event::Kind kind_;
  Time time_ = 0;
  Shadow* shadow_ = nullptr;
  Stamp settled_ = 0;
  Stamp turn_start_ = 0;
  std::array<Time, 16> accepted_{};
  Time sequence_ = 0;  ///< The latest node that `update` has made.
};

}  // namespace comber::emu

#pragma once

#include <chrono>
#include <csignal>

namespace comber {

/// Holds back the signals that ask a program to end, so that its temporary files can be removed first.
/// One that came meanwhile takes effect when this is destroyed.
class HeldSignals {
 public:
  HeldSignals();
  ~HeldSignals();
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;

  [[nodiscard]] bool any_pending() const;
  /// Waits for one of the signals, which then has no effect; zero if none comes in time.
  [[nodiscard]] int take(std::chrono::nanoseconds less_than_a_second) const;
  /// The mask from before, which a child process should get.
  [[nodiscard]] const sigset_t& earlier_mask() const { return earlier_; }

 private:
  sigset_t held_{};
  sigset_t earlier_{};
};

}  // namespace comber

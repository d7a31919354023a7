#include "support/held_signals.h"

#include <algorithm>
#include <initializer_list>

namespace comber {

HeldSignals::HeldSignals() {
  ::sigemptyset(&held_);
  for (const int number : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGPIPE, SIGALRM, SIGXCPU}) {
    struct sigaction action{};
    ::sigaction(number, nullptr, &action);
    if (action.sa_handler != SIG_IGN) ::sigaddset(&held_, number);
  }
  ::pthread_sigmask(SIG_BLOCK, &held_, &earlier_);
}

HeldSignals::~HeldSignals() { ::pthread_sigmask(SIG_SETMASK, &earlier_, nullptr); }

int HeldSignals::take(std::chrono::nanoseconds less_than_a_second) const {
  const timespec limit{.tv_nsec = less_than_a_second.count()};
  return std::max(::sigtimedwait(&held_, nullptr, &limit), 0);
}

bool HeldSignals::any_pending() const {
  sigset_t pending;
  ::sigpending(&pending);
  ::sigandset(&pending, &pending, &held_);
  return ::sigisemptyset(&pending) == 0;
}

}  // namespace comber

#include "support/held_signals.h"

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

bool HeldSignals::any_pending() const {
  sigset_t pending;
  ::sigpending(&pending);
  ::sigandset(&pending, &pending, &held_);
  return ::sigisemptyset(&pending) == 0;
}

}  // namespace comber

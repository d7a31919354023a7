#pragma once

#include <cfenv>

namespace comber {

/// Gives this thread the default rounding, denormals and traps while it lives, and then restores what it had.
/// Constant folding and the emulator compute with the host's floats, and a host program may have changed any of these.
class DefaultFloatEnvironment {
 public:
  DefaultFloatEnvironment() {
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
  }
  ~DefaultFloatEnvironment() { std::fesetenv(&saved_); }
  DefaultFloatEnvironment(const DefaultFloatEnvironment&) = delete;
  DefaultFloatEnvironment& operator=(const DefaultFloatEnvironment&) = delete;

 private:
  std::fenv_t saved_{};
};

}  // namespace comber

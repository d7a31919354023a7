#include "cli/trial.h"

#include <gtest/gtest.h>
#include <sys/resource.h>

#include <csignal>
#include <cstdlib>
#include <new>

#include "support/error.h"

namespace comber::cli {
namespace {

bool is_survived(void (*work)(const void*)) { return survives(work, nullptr, 0); }

TEST(Trial, ReturningAndRefusingSurvive) {
  EXPECT_TRUE(is_survived([](const void*) {}));
  EXPECT_TRUE(is_survived([](const void*) { fail("refused"); }));
}

TEST(Trial, EveryOtherEndIsNoticed) {
  EXPECT_FALSE(is_survived([](const void*) { std::raise(SIGSEGV); }));
  EXPECT_FALSE(is_survived([](const void*) { std::abort(); }));
  EXPECT_FALSE(is_survived([](const void*) { std::exit(0); }));
  EXPECT_FALSE(is_survived([](const void*) { throw std::bad_alloc(); }));
}

TEST(Trial, NoTrialIsAnError) {
  rlimit usual{};
  getrlimit(RLIMIT_NOFILE, &usual);
  const rlimit no_pipe{0, usual.rlim_max};
  setrlimit(RLIMIT_NOFILE, &no_pipe);
  EXPECT_THROW(is_survived([](const void*) {}), Error);
  setrlimit(RLIMIT_NOFILE, &usual);
}

}  // namespace
}  // namespace comber::cli

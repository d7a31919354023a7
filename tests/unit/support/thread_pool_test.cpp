#include "support/thread_pool.h"

#include <gtest/gtest.h>

#include <latch>
#include <set>

namespace comber {
namespace {

TEST(ThreadPool, KeepsItsHelpersFromStageToStage) {
  ThreadPool pool(3);
  std::mutex mutex;
  std::set<std::thread::id> seen;
  for (unsigned stage = 0; stage < 20; ++stage) {
    std::latch all_came(3);
    pool.share(8, [&] {
      all_came.arrive_and_wait();
      const std::scoped_lock lock(mutex);
      seen.insert(std::this_thread::get_id());
    });
  }
  EXPECT_EQ(seen.size(), 3U);
}

TEST(ThreadPool, DoesEachJobOnceEvenWhenStopped) {
  ThreadPool pool(4);
  const std::vector<size_t> sizes(100, 1000);
  std::vector<unsigned> calls(sizes.size());
  for (unsigned stage = 0; stage < 50; ++stage) {
    if (stage == 40) pool.stop();
    pool.for_each(sizes, [&](uint32_t index) { ++calls[index]; });
  }
  EXPECT_EQ(calls, std::vector<unsigned>(sizes.size(), 50));
}

TEST(ThreadPool, ThrowsWhatOneThreadWould) {
  for (const unsigned threads : {1, 2, 5}) {
    const std::vector<size_t> sizes{1000, 10, 5000, 9000};
    try {
      ThreadPool(threads).for_each(sizes, [](uint32_t index) {
        if (index != 0) throw std::runtime_error(std::to_string(index));
      });
      ADD_FAILURE();
    } catch (const std::runtime_error& error) {
      EXPECT_STREQ(error.what(), "1");
    }
  }
}

}  // namespace
}  // namespace comber

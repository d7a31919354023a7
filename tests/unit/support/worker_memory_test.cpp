#include "support/worker_memory.h"

#include <gtest/gtest.h>

#include <numeric>
#include <optional>
#include <thread>

namespace comber {
namespace {

TEST(WorkerMemory, VectorsOutliveTheirContextAndChangeThreads) {
  std::vector<WorkVector<size_t>> lists;
  const auto make_lists = [&] {
    for (size_t size = 1; size < 10000; size += size / 3 + 1) {
      WorkVector<size_t>& list = lists.emplace_back(size);
      std::iota(list.begin(), list.end(), size);
    }
  };
  make_lists();
  for (unsigned round = 0; round < 3; ++round) {
    std::thread([&] {
      std::optional<WorkerMemory> memory;
      memory.emplace();
      lists.erase(lists.begin(), lists.begin() + 20);
      make_lists();
    }).join();
  }
  for (const WorkVector<size_t>& list : lists) {
    for (size_t i = 0; i < list.size(); ++i) ASSERT_EQ(list[i], list.size() + i);
  }
}

}  // namespace
}  // namespace comber

#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <mutex>
#include <span>
#include <thread>
#include <vector>

#include "support/worker_memory.h"

namespace comber {

/// The threads of one compilation. Helpers start when a stage first wants them, and sleep between stages.
/// Each has a WorkerMemory, the caller's thread included. Only the thread that made the pool may call or destroy it.
class ThreadPool {
 public:
  /// Counts the caller's thread; zero is one per core.
  explicit ThreadPool(unsigned most_threads);
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  [[nodiscard]] unsigned most_threads() const { return most_threads_; }

  /// Calls `work`, which must not throw, on this thread and on up to `threads - 1` others, and waits for all the calls.
  /// A helper that is not awake when this thread's call ends makes none.
  void share(size_t threads, const std::function<void()>& work);

  /// Calls `work(index)` for each of `sizes`, which count instructions, the largest first. Little work stays on this
  /// thread. If calls throw, the exception of the lowest index comes back.
  void for_each(std::span<const size_t> sizes, const std::function<void(uint32_t)>& work);

  /// Lets the helpers end while this thread goes on alone.
  void stop();

 private:
  void grow(size_t helpers);
  void serve();

  WorkerMemory callers_memory_;
  unsigned most_threads_;
  std::vector<std::thread> helpers_;
  std::mutex mutex_;
  std::condition_variable called_;
  std::condition_variable returned_;
  const std::function<void()>* work_ = nullptr;
  std::atomic<int> callers_core_ = -1;
  // These change under the mutex.
  std::atomic<size_t> vacancies_ = 0;
  std::atomic<size_t> busy_ = 0;
  std::atomic<bool> stopped_ = false;
};

}  // namespace comber

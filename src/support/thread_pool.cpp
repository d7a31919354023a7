#include "support/thread_pool.h"

#include <sched.h>

#include <algorithm>
#include <chrono>
#include <exception>
#include <numeric>
#include <system_error>

#include "support/float_environment.h"
#include "support/process_hooks.h"

namespace comber {
namespace {

/// A thread is worth waking for this many instructions.
constexpr size_t instructions_per_thread = 500;

/// Waking a core takes about as long as the gap between two stages, so a thread stays awake for a moment.
template <typename Ready>
void linger(const Ready& ready) {
  const auto end = std::chrono::steady_clock::now() + std::chrono::microseconds(300);
  while (!ready() && std::chrono::steady_clock::now() < end) std::this_thread::yield();
}

void leave_core(int core) {
  if (process_hooks.leave_core != nullptr) process_hooks.leave_core(core);
}

}  // namespace

ThreadPool::ThreadPool(unsigned most_threads)
    : most_threads_(most_threads != 0 ? most_threads : std::max(std::thread::hardware_concurrency(), 1U)) {}

ThreadPool::~ThreadPool() {
  stop();
  for (std::thread& helper : helpers_) helper.join();
}

void ThreadPool::stop() {
  most_threads_ = 1;
  {
    const std::scoped_lock lock(mutex_);
    stopped_ = true;
  }
  called_.notify_all();
}

void ThreadPool::grow(size_t helpers) {
  try {
    while (helpers_.size() < helpers) helpers_.emplace_back([this] { serve(); });
  } catch (const std::system_error&) {
    most_threads_ = helpers_.size() + 1;
  }
}

void ThreadPool::serve() {
  const DefaultFloatEnvironment environment;
  WorkerMemory memory;  // NOLINT(misc-const-correctness): vectors change it.
  const auto is_called = [&] { return vacancies_ != 0 || stopped_; };
  for (;;) {
    leave_core(callers_core_);
    linger(is_called);
    std::unique_lock lock(mutex_);
    called_.wait(lock, is_called);
    if (stopped_) return;
    --vacancies_;
    ++busy_;
    lock.unlock();
    leave_core(callers_core_);
    (*work_)();
    lock.lock();
    --busy_;
    returned_.notify_one();
  }
}

void ThreadPool::share(size_t threads, const std::function<void()>& work) {
  threads = std::min<size_t>(threads, most_threads_);
  if (threads <= 1) return work();
  callers_core_ = ::sched_getcpu();
  grow(threads - 1);
  std::unique_lock lock(mutex_);
  work_ = &work;
  vacancies_ = threads - 1;
  lock.unlock();
  called_.notify_all();
  std::this_thread::yield();  // A helper that waits for this core can leave it only by running.
  work();
  lock.lock();
  vacancies_ = 0;
  lock.unlock();
  const auto all_returned = [&] { return busy_ == 0; };
  linger(all_returned);
  lock.lock();
  returned_.wait(lock, all_returned);
}

void ThreadPool::for_each(std::span<const size_t> sizes, const std::function<void(uint32_t)>& work) {
  const size_t threads = std::min(
      {size_t{most_threads_}, sizes.size(), std::reduce(sizes.begin(), sizes.end()) / instructions_per_thread});
  if (threads <= 1) {
    for (uint32_t index = 0; index < sizes.size(); ++index) work(index);
    return;
  }
  std::vector<uint32_t> order(sizes.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, std::greater(), [&](uint32_t index) { return sizes[index]; });
  std::vector<std::exception_ptr> failures(sizes.size());
  std::atomic<size_t> next = 0;
  share(threads, [&] {
    for (size_t taken = next++; taken < order.size(); taken = next++) {
      try {
        work(order[taken]);
      } catch (...) {
        failures[order[taken]] = std::current_exception();
      }
    }
  });
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

}  // namespace comber

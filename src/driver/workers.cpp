#include "driver/workers.h"

#include <algorithm>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <queue>

namespace comber::driver {
namespace {

/// Hands out the groups whose callees are finished, the longest chain of work first.
class Board {
 public:
  Board(std::span<const CallGroup> groups, GroupJob& job)
      : job_(job),
        callers_(groups.size()),
        waiting_(groups.size()),
        chain_cost_(groups.size()),
        unstarted_(groups.size()),
        first_failure_(groups.size()) {
    for (uint32_t group = groups.size(); group-- > 0;) {
      chain_cost_[group] += job.cost(group);
      waiting_[group] = groups[group].callees.size();
      for (const uint32_t callee : groups[group].callees) {
        callers_[callee].push_back(group);
        chain_cost_[callee] = std::max(chain_cost_[callee], chain_cost_[group]);
      }
      if (waiting_[group] == 0) ready_.emplace(chain_cost_[group], group);
    }
  }

  void work() {
    std::unique_lock lock(mutex_);
    for (;;) {
      changed_.wait(lock, [&] { return !ready_.empty() || running_ == 0 || unstarted_ == 0; });
      if (ready_.empty()) return;
      const uint32_t group = ready_.top().second;
      ready_.pop();
      --unstarted_;
      if (group < first_failure_) run(group, lock);
      changed_.notify_all();
    }
  }

  void rethrow() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  void run(uint32_t group, std::unique_lock<std::mutex>& lock) {
    ++running_;
    lock.unlock();
    std::exception_ptr failure;
    try {
      job_.run(group);
    } catch (...) {
      failure = std::current_exception();
    }
    lock.lock();
    --running_;
    if (failure && group < first_failure_) {
      first_failure_ = group;
      failure_ = failure;
    }
    if (failure) return;
    for (const uint32_t caller : callers_[group]) {
      if (--waiting_[caller] == 0) ready_.emplace(chain_cost_[caller], caller);
    }
  }

  GroupJob& job_;
  std::vector<std::vector<uint32_t>> callers_;
  std::vector<uint32_t> waiting_;
  std::vector<uint64_t> chain_cost_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::priority_queue<std::pair<uint64_t, uint32_t>> ready_;
  unsigned running_ = 0;
  uint32_t unstarted_;
  uint32_t first_failure_;
  std::exception_ptr failure_;
};

}  // namespace

void run_groups(std::span<const CallGroup> groups, ThreadPool& pool, GroupJob& job) {
  if (pool.most_threads() == 1 || groups.size() <= 1) {
    for (uint32_t group = 0; group < groups.size(); ++group) job.run(group);
    return;
  }
  Board board(groups, job);
  pool.share(groups.size(), [&] { board.work(); });
  board.rethrow();
}

}  // namespace comber::driver

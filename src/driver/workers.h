#pragma once

#include <cstdint>
#include <span>

#include "driver/call_graph.h"
#include "support/thread_pool.h"

namespace comber::driver {

class GroupJob {
 public:
  virtual ~GroupJob() = default;
  virtual void run(uint32_t group) = 0;
  /// A guess at the time that the group takes, in any unit.
  [[nodiscard]] virtual uint64_t cost(uint32_t group) const = 0;
};

/// Runs the job for every group, each after its callees.
/// If jobs throw, the exception of the earliest group comes back, as it would from one thread.
void run_groups(std::span<const CallGroup> groups, ThreadPool& pool, GroupJob& job);

}  // namespace comber::driver

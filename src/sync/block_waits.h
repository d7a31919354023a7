#pragma once

#include <vector>

#include "sync/in_flight.h"

namespace comber::sync {

/// A wait to put before the instruction at `position`.
struct PlannedWait {
  uint32_t position;
  isa::WaitCounts counts;
  bool asked_for = false;
};

struct BlockWaits {
  WorkVector<PlannedWait> waits;
  bool has_requests = false;
};

/// The last of a block's predecessors: for a loop's header, its latch.
mir::BlockId last_pred(const mir::Block& block);

/// Places the waits of one block, given what is in flight at its start.
class BlockPlanner {
 public:
  BlockPlanner(const mir::Function& function, Scoreboard& board, InFlight& in_flight);

  /// Leaves the scoreboard as it is at the block's end.
  void plan(mir::BlockId block, BlockWaits& result);

 private:
  void step(const mir::Inst& inst);
  void wait(isa::WaitCounts counts, bool asked_for = false);
  void wait_for_caller();
  void leave_function();
  bool fold_into_last_wait(isa::WaitCounts counts);
  void wait_before_loop(mir::BlockId block);

  const mir::Function& function_;
  Scoreboard& board_;
  InFlight& in_flight_;
  int64_t scan_budget_ = 64;  ///< Keeps the scans of nested loops linear.
  BlockWaits* result_ = nullptr;
  uint32_t position_ = 0;
  uint32_t fold_end_ = 0;  ///< The last planned wait may cover instructions before this position.
  uint32_t lds_since_wait_ = 0;
  bool wait_is_open_ = false;  ///< No instruction has come since the last planned wait.
};

}  // namespace comber::sync

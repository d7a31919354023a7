#pragma once

#include <algorithm>
#include <array>
#include <compare>
#include <cstdint>
#include <optional>
#include <vector>

#include "sched/graph.h"

namespace comber::sched {

/// A node's merit in either zone; less is better. One total order ranks all candidates, so the choice cannot depend on
/// which is looked at first.
struct Candidate {
  uint32_t stall = 0;
  int32_t slack = 0;  ///< How much longer it could wait without delaying anything.
  NodeId node = no_node;

  auto operator<=>(const Candidate&) const = default;
};

/// The nodes of one zone whose predecessors are all scheduled, and the zone's clock.
class ReadyList {
 public:
  struct Entry {
    uint32_t ready;  ///< When its sources arrive.
    int32_t due;
    NodeId node;
    bool uses_matrix_pipe;
  };

  void clear();
  void add(const Entry& entry);
  /// The best candidate, whose slack counts from the time `progress`.
  std::optional<Candidate> best(int32_t progress);
  /// Removes the candidate that `best` returned last.
  void pop();
  /// Lets the stall pass, and returns the time of issue.
  uint32_t issue(uint32_t stall, const Cost& cost);

 private:
  struct Waiting {
    uint32_t ready;
    uint64_t rank;  ///< Its deadline, then its node.
    auto operator<=>(const Waiting&) const = default;
  };
  /// Two heaps: the nodes that wait for their sources, and the others.
  struct Pipe {
    WorkVector<Waiting> waiting;
    WorkVector<uint64_t> available;
    uint32_t free_at = 0;
  };

  std::array<Pipe, 2> pipes_;
  Pipe* best_pipe_ = nullptr;
  uint32_t now_ = 0;
};

}  // namespace comber::sched

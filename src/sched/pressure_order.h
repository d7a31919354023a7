#pragma once

#include <array>
#include <span>
#include <vector>

#include "sched/graph.h"

namespace comber::sched {

/// Orders a region so that few registers are live, whatever stalls.
///
/// From the bottom, it takes the node that makes the fewest new values live. Of equals it takes the one that became
/// ready or cheaper last, which finishes one expression before it starts on the next. Work on loaded values waits until
/// no barrier is left between it and the loads, for they could not follow it. A second sweep, from the top, then
/// moves up each node that frees as much as it takes; that fixes sums whose terms have other readers. Linear.
class PressureOrder {
 public:
  /// `peak` is the pressure after the region on entry, and the highest in the new order on return.
  std::span<const NodeId> run(const Graph& graph, Pressure& peak);

 private:
  static constexpr int32_t bucket_count = 64;

  struct Node {
    uint32_t blockers = 0;  ///< Unscheduled successors, or predecessors in the second sweep.
    int32_t growth = 0;
    uint32_t barriers_above = 0;  ///< Among its ancestors and itself.
    bool follows_load = false;
    bool scheduled = false;
    bool held = false;
  };

  void list_readers(const Graph& graph);
  void count_barriers(const Graph& graph);
  void pass_barrier();
  void offer(NodeId node);
  NodeId take_best();
  void order_from_bottom(const Graph& graph, Pressure& pressure);
  void offer_if_free(const Graph& graph, NodeId node);
  void take_from_top(const Graph& graph, NodeId node, Pressure& pressure);

  std::vector<Node> nodes_;
  std::vector<uint8_t> live_;
  std::vector<uint32_t> first_readers_;
  std::vector<NodeId> readers_;
  std::array<std::vector<NodeId>, bucket_count> buckets_;  ///< By growth. A node may also linger in a higher one.
  uint64_t filled_buckets_ = 0;
  uint32_t barriers_left_ = 0;
  std::vector<std::vector<NodeId>> held_;  ///< By the barriers above them.
  std::vector<uint32_t> readers_left_;

  std::vector<NodeId> first_order_;
  std::vector<NodeId> order_;
};

}  // namespace comber::sched

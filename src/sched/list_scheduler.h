#pragma once

#include <array>
#include <span>
#include <vector>

#include "program/options.h"
#include "sched/graph.h"
#include "sched/ready_list.h"

namespace comber::sched {

/// Orders a region so that little stalls, from the top, the bottom or both.
///
/// A node is due when the input order would issue it, or earlier if a successor would then wait for it; so the input
/// order stays wherever it has no stalls. A node may jump ahead only if every point that it passes has room for the
/// registers that this takes. The next node of the input order passes nothing, so pressure never rises above the limit
/// or, where that is higher, the input's. The bottom zone is the top zone's code on the mirrored graph.
///
/// Example, from the top, if a load takes 100 slots and all else one. `planned` is the time in the input order, were
/// nothing to stall. `due` is the least of that and, for each successor, its `due` less the latency between them.
///
///     input            planned   due    output
///     a = load p          0      -99    a = load p
///     b = add a, a        1        1    c = load q     b would stall for 99 slots, and c for none
///     c = load q          2      -97    b = add a, a   the two loads now overlap
///     d = mul c, b        3        3    d = mul c, b
///
/// Of the nodes whose predecessors are scheduled, the one that stalls least goes next, and of those the one that is due
/// first. Moving c above b keeps one more register live at the points in between. If one of them has none free, c is
/// parked until b is scheduled, and the order stays.
class ListScheduler {
 public:
  explicit ListScheduler(const Timing& timing) : timing_(timing) {}

  /// `room` is what the limit leaves free after the region.
  std::span<const NodeId> run(const Graph& graph, SchedDirection direction, Pressure room);

  /// What to expect of the last order.
  struct Outcome {
    uint32_t stalls = 0;     ///< In issue slots.
    bool held_load = false;  ///< A load from memory could not go as early as it wanted.
  };
  [[nodiscard]] const Outcome& outcome() const { return outcome_; }

 private:
  /// Inside a zone, nodes go by their place: the distance from the zone's own end of the region.
  struct Zone {
    struct Node {
      int32_t planned = 0;  ///< Its time in the input order.
      int32_t due = 0;
      uint32_t ready = 0;
      uint32_t unscheduled_preds = 0;
      uint32_t next_parked = no_node;
      uint32_t first_parked = no_node;  ///< The nodes that are held back until this one is scheduled.
    };
    bool mirrored = false;
    uint32_t front = 0;  ///< The first unscheduled place.
    WorkVector<Node> nodes;
    ReadyList ready;
  };
  struct ValueState {
    uint32_t unscheduled_readers;
    bool live_below;
  };
  /// The last obstacle to `growth` before the place `end`. It holds until a node is taken.
  struct Search {
    Pressure growth;
    uint32_t end = 0;
    uint32_t obstacle = no_node;
  };
  struct Choice {
    Candidate candidate;
    Pressure growth;
  };

  [[nodiscard]] NodeId flip(const Zone& zone, uint32_t place) const {
    return zone.mirrored ? graph_->size() - 1 - place : place;
  }
  [[nodiscard]] std::span<const Edge> followers(const Zone& zone, NodeId node) const;
  void measure_room(Pressure room);
  void start(Zone& zone);
  void offer(Zone& zone, uint32_t place);
  [[nodiscard]] Pressure growth_of(const Zone& zone, NodeId node) const;
  [[nodiscard]] uint32_t find_obstacle(const Zone& zone, uint32_t place, Pressure growth, Search& last) const;
  [[nodiscard]] uint32_t last_without_room(const Zone& zone, uint32_t begin, uint32_t end, Pressure growth) const;
  Choice choose(Zone& zone);
  void take(Zone& zone, const Choice& choice);
  void advance(Zone& zone);

  const Timing& timing_;
  const Graph* graph_ = nullptr;
  std::array<Zone, 2> zones_{Zone{}, Zone{.mirrored = true}};
  WorkVector<ValueState> values_;
  /// Free registers at the point before each node, and after the last.
  WorkVector<int16_t> vector_room_;
  WorkVector<int16_t> scalar_room_;
  WorkVector<uint8_t> scheduled_;
  std::vector<NodeId> order_;
  Outcome outcome_;
};

}  // namespace comber::sched

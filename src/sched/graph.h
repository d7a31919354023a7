#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sched/timing.h"
#include "support/worker_memory.h"

namespace comber::sched {

/// Registers in use. AGPRs count as vector registers only where they share the file.
struct Pressure {
  int32_t vector = 0;
  int32_t scalar = 0;

  Pressure& operator+=(Pressure other) {
    vector += other.vector;
    scalar += other.scalar;
    return *this;
  }
  Pressure& operator-=(Pressure other) { return *this += {-other.vector, -other.scalar}; }
  void raise_to(Pressure other) {
    vector = vector < other.vector ? other.vector : vector;
    scalar = scalar < other.scalar ? other.scalar : scalar;
  }
  [[nodiscard]] bool fits(Pressure limit) const { return vector <= limit.vector && scalar <= limit.scalar; }
};

/// A unit's position in its region, so edges go from lower numbers to higher ones.
using NodeId = uint32_t;
inline constexpr NodeId no_node = ~NodeId{0};

struct Edge {
  NodeId node;
  uint32_t latency;
};

/// The dependences of one region, and the values that decide its register pressure.
struct Graph {
  struct Node {
    Cost cost;
    bool is_barrier = false;  ///< No memory access passes it.
    uint32_t first_pred = 0;
    uint32_t first_succ = 0;
    uint32_t first_read = 0;
    Pressure results;  ///< Those that anything reads.
  };
  /// A run of dwords that all have the same readers.
  struct Value {
    NodeId definer = no_node;
    uint32_t readers = 0;
    Pressure size;
    bool live_out = false;
  };

  WorkVector<Node> nodes;  ///< A sentinel follows the last node, and marks the end of its lists.
  WorkVector<Edge> pred_edges;
  WorkVector<Edge> succ_edges;
  WorkVector<uint32_t> read_values;
  WorkVector<Value> values;

  [[nodiscard]] uint32_t size() const { return static_cast<uint32_t>(nodes.size() - 1); }
  [[nodiscard]] std::span<const Edge> preds(NodeId id) const { return list(pred_edges, id, &Node::first_pred); }
  [[nodiscard]] std::span<const Edge> succs(NodeId id) const { return list(succ_edges, id, &Node::first_succ); }
  /// Indices into `values`, each once.
  [[nodiscard]] std::span<const uint32_t> reads(NodeId id) const { return list(read_values, id, &Node::first_read); }

 private:
  template <typename T>
  [[nodiscard]] std::span<const T> list(const WorkVector<T>& pool, NodeId id, uint32_t Node::* first) const {
    return {pool.data() + nodes[id].*first, nodes[id + 1].*first - nodes[id].*first};
  }
};

}  // namespace comber::sched

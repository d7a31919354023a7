#pragma once

#include <array>
#include <span>
#include <vector>

#include "program/memory_access.h"
#include "sched/graph.h"

namespace comber::sched {

/// Finds the earlier nodes that a memory access must stay behind. The stores to one kind of memory keep their order, so
/// a load needs only the last store that it may alias; only a few are examined, which keeps the cost linear.
class MemoryOrder {
 public:
  explicit MemoryOrder(std::span<const AliasDomain> alias_domains) : domains_(alias_domains) {}

  void clear();
  /// These append to `earlier`.
  void add_access(NodeId node, const MemoryAccess& access, std::vector<NodeId>& earlier);
  /// A fence, or anything else that no access may pass.
  void add_barrier(NodeId node, bool orders_scratch, std::vector<NodeId>& earlier);
  /// An instruction that may pass accesses but no barrier, such as one whose exceptions are observed.
  void add_observed(NodeId node, std::vector<NodeId>& earlier);

 private:
  enum Memory : uint8_t { device, shared, observed, scratch, memory_count };
  struct Entry {
    Entry(NodeId id, const MemoryAccess* described);

    const MemoryAccess* access;  ///< Null aliases everything.
    NodeId node;
    /// In scratch, the object if the range inside it is known; otherwise zero. Spills are told apart by these alone.
    uint32_t object = 0;
    int32_t begin = 0;
    int32_t end = 0;
  };
  struct Chain {
    WorkVector<Entry> stores;
    WorkVector<Entry> loads;  ///< Those that no store follows yet.
  };

  [[nodiscard]] bool aliases(const Entry& a, const Entry& b) const;
  void add_load(Chain& chain, Entry load, std::vector<NodeId>& earlier) const;
  void add_store(Chain& chain, Entry store, std::vector<NodeId>& earlier) const;

  std::span<const AliasDomain> domains_;
  std::array<Chain, memory_count> chains_;
};

}  // namespace comber::sched

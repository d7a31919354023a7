#pragma once

#include <array>
#include <span>
#include <vector>

#include "sched/graph.h"
#include "sched/live_values.h"
#include "sched/memory_order.h"
#include "sched/sched_units.h"

namespace comber::sched {

/// Builds the graphs of a function's regions, one at a time, over values or physical registers. Linear.
class GraphBuilder {
 public:
  GraphBuilder(const mir::Function& function, const Timing& timing);

  /// `live` holds the values that are live after the region; it is null after allocation.
  const Graph& build(const mir::Block& block, std::span<const SchedUnit> region, const LiveValues* live);

 private:
  /// Stamps that only grow. Any that is less than the region's first is stale, so nothing needs clearing.
  struct RegisterState {
    uint32_t writer = 0;
    uint32_t last_reader = 0;
  };
  struct Reader {
    NodeId node;
    uint32_t previous;
  };

  void add_edge(NodeId from, uint32_t latency);
  void add_sources(const mir::Inst& inst, const Cost& cost);
  void add_results(const mir::Inst& inst);
  void read_values(const mir::Operand& source, const Cost& cost, bool accumulator);
  void read_register(uint32_t reg, const Cost& cost, bool accumulator);
  void write_register(uint32_t reg);
  uint32_t add_value(mir::Value first, unsigned most, NodeId definer);
  void cut_values(const mir::Inst& inst);
  void order_memory(const mir::Inst& inst);
  void order_by_masks(const mir::Inst& inst, Kind kind);
  void finish();

  const mir::Function& function_;
  const Timing& timing_;
  const LiveValues* live_ = nullptr;
  Graph graph_;
  NodeId node_ = 0;

  WorkVector<uint32_t> value_numbers_;  ///< Per value: `first_value_number_` plus the index of the run that it starts.
  WorkVector<uint32_t> cuts_;           ///< Per value: `region_number_` if an operand starts at it or ends before it.
  WorkVector<uint8_t> run_lengths_;
  WorkVector<NodeId> last_readers_;
  uint32_t first_value_number_ = 1;
  uint32_t region_number_ = 0;

  WorkVector<RegisterState> registers_;
  WorkVector<Reader> readers_{1};
  uint32_t first_node_number_ = 1;
  uint32_t first_reader_ = 1;

  WorkVector<uint32_t> last_edges_;  ///< Per node: its latest outgoing edge, which may be to the current node.
  MemoryOrder memory_;
  std::vector<NodeId> earlier_;
  bool has_masks_ = false;
  std::array<NodeId, kind_count> last_mask_{};
  std::array<std::vector<NodeId>, kind_count> since_mask_;
};

}  // namespace comber::sched

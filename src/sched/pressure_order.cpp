#include "sched/pressure_order.h"

#include <algorithm>
#include <bit>

namespace comber::sched {
namespace {

/// A lane mask of two SGPRs weighs as much as one VGPR.
int32_t weight_of(Pressure size) { return 2 * size.vector + size.scalar; }

}  // namespace

void PressureOrder::list_readers(const Graph& graph) {
  first_readers_.resize(graph.values.size() + 1);
  live_.resize(graph.values.size());
  uint32_t total = 0;
  for (size_t value = 0; value < graph.values.size(); ++value) {
    first_readers_[value] = total += graph.values[value].readers;
    live_[value] = graph.values[value].live_out ? 1 : 0;
  }
  first_readers_.back() = total;
  readers_.resize(total);
  nodes_.resize(graph.size());
  for (NodeId node = graph.size(); node-- > 0;) {
    int32_t growth = -weight_of(graph.nodes[node].results);
    for (const uint32_t value : graph.reads(node)) {
      readers_[--first_readers_[value]] = node;
      if (live_[value] == 0) growth += weight_of(graph.values[value].size);
    }
    nodes_[node] = {static_cast<uint32_t>(graph.succs(node).size()), growth};
  }
}

void PressureOrder::offer(NodeId node) {
  // Whatever frees registers goes at once, so those nodes need no ranking.
  const int32_t bucket = std::clamp(nodes_[node].growth + 1, 0, bucket_count - 1);
  buckets_[bucket].push_back(node);
  filled_buckets_ |= uint64_t{1} << bucket;
}

NodeId PressureOrder::take_best() {
  for (;;) {
    std::vector<NodeId>& bucket = buckets_[std::countr_zero(filled_buckets_)];
    const NodeId node = bucket.back();
    bucket.pop_back();
    if (bucket.empty()) filled_buckets_ &= filled_buckets_ - 1;
    if (!nodes_[node].scheduled) return node;
  }
}

std::span<const NodeId> PressureOrder::run(const Graph& graph, Pressure& peak) {
  list_readers(graph);
  for (; filled_buckets_ != 0; filled_buckets_ &= filled_buckets_ - 1)
    buckets_[std::countr_zero(filled_buckets_)].clear();
  for (NodeId node = 0; node < graph.size(); ++node) {
    if (nodes_[node].unscheduled_succs == 0) offer(node);
  }
  order_.resize(graph.size());
  Pressure pressure = peak;
  for (uint32_t position = graph.size(); position-- > 0;) {
    const NodeId node = order_[position] = take_best();
    nodes_[node].scheduled = true;
    pressure -= graph.nodes[node].results;
    for (const uint32_t value : graph.reads(node)) {
      if (live_[value] != 0) continue;
      live_[value] = 1;
      pressure += graph.values[value].size;
      for (uint32_t i = first_readers_[value]; i < first_readers_[value + 1]; ++i) {
        Node& reader = nodes_[readers_[i]];
        reader.growth -= weight_of(graph.values[value].size);
        if (reader.unscheduled_succs == 0 && !reader.scheduled) offer(readers_[i]);
      }
    }
    peak.raise_to(pressure);
    for (const Edge& edge : graph.preds(node)) {
      if (--nodes_[edge.node].unscheduled_succs == 0) offer(edge.node);
    }
  }
  return order_;
}

}  // namespace comber::sched

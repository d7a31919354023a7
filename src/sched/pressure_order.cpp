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

void PressureOrder::count_barriers(const Graph& graph) {
  barriers_left_ = 0;
  for (NodeId id = 0; id < graph.size(); ++id) {
    Node& node = nodes_[id];
    node.follows_load = graph.nodes[id].cost.is_load();
    for (const Edge& edge : graph.preds(id)) {
      node.barriers_above = std::max(node.barriers_above, nodes_[edge.node].barriers_above);
      node.follows_load = node.follows_load || nodes_[edge.node].follows_load;
    }
    if (graph.nodes[id].is_barrier) node.barriers_above = ++barriers_left_;
  }
  if (held_.size() < barriers_left_) held_.resize(barriers_left_);
}

void PressureOrder::pass_barrier() {
  std::vector<NodeId>& released = held_[--barriers_left_];
  std::sort(released.begin(), released.end());
  for (const NodeId node : released) offer(node);
  released.clear();
}

void PressureOrder::offer(NodeId node) {
  Node& state = nodes_[node];
  if (state.growth > 0 && state.follows_load && state.barriers_above < barriers_left_) {
    if (!state.held) held_[state.barriers_above].push_back(node);
    state.held = true;
    return;
  }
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

/// Leaves `pressure` at that before the region.
void PressureOrder::order_from_bottom(const Graph& graph, Pressure& pressure) {
  list_readers(graph);
  count_barriers(graph);
  for (; filled_buckets_ != 0; filled_buckets_ &= filled_buckets_ - 1)
    buckets_[std::countr_zero(filled_buckets_)].clear();
  for (NodeId node = 0; node < graph.size(); ++node) {
    if (nodes_[node].blockers == 0) offer(node);
  }
  first_order_.resize(graph.size());
  for (uint32_t position = graph.size(); position-- > 0;) {
    const NodeId node = first_order_[position] = take_best();
    nodes_[node].scheduled = true;
    pressure -= graph.nodes[node].results;
    for (const uint32_t value : graph.reads(node)) {
      if (live_[value] != 0) continue;
      live_[value] = 1;
      pressure += graph.values[value].size;
      for (uint32_t i = first_readers_[value]; i < first_readers_[value + 1]; ++i) {
        Node& reader = nodes_[readers_[i]];
        reader.growth -= weight_of(graph.values[value].size);
        if (reader.blockers == 0 && !reader.scheduled) offer(readers_[i]);
      }
    }
    if (graph.nodes[node].is_barrier) pass_barrier();
    for (const Edge& edge : graph.preds(node)) {
      if (--nodes_[edge.node].blockers == 0) offer(edge.node);
    }
  }
}

void PressureOrder::offer_if_free(const Graph& graph, NodeId node) {
  if (nodes_[node].blockers != 0 || nodes_[node].scheduled) return;
  Pressure growth = graph.nodes[node].results;
  bool frees = false;
  for (const uint32_t value : graph.reads(node)) {
    if (readers_left_[value] != 1 || graph.values[value].live_out) continue;
    growth -= graph.values[value].size;
    frees = true;
  }
  if (!frees || weight_of(growth) > 0) return;
  nodes_[node].scheduled = true;
  order_.push_back(node);
}

void PressureOrder::take_from_top(const Graph& graph, NodeId node, Pressure& pressure) {
  pressure += graph.nodes[node].results;
  for (const uint32_t value : graph.reads(node)) {
    const uint32_t left = --readers_left_[value];
    if (graph.values[value].live_out) continue;
    if (left == 0) pressure -= graph.values[value].size;
    for (uint32_t i = first_readers_[value]; left == 1 && i < first_readers_[value + 1]; ++i)
      offer_if_free(graph, readers_[i]);
  }
  for (const Edge& edge : graph.succs(node)) {
    --nodes_[edge.node].blockers;
    offer_if_free(graph, edge.node);
  }
}

std::span<const NodeId> PressureOrder::run(const Graph& graph, Pressure& peak) {
  Pressure pressure = peak;
  order_from_bottom(graph, pressure);
  peak.raise_to(pressure);
  readers_left_.resize(graph.values.size());
  for (size_t value = 0; value < graph.values.size(); ++value) readers_left_[value] = graph.values[value].readers;
  for (NodeId node = 0; node < graph.size(); ++node) nodes_[node] = {static_cast<uint32_t>(graph.preds(node).size())};
  order_.clear();
  for (NodeId node = 0; node < graph.size(); ++node) offer_if_free(graph, node);
  for (size_t next = 0, taken = 0; taken < graph.size(); ++taken) {
    if (taken == order_.size()) {
      while (nodes_[first_order_[next]].scheduled) ++next;
      nodes_[first_order_[next]].scheduled = true;
      order_.push_back(first_order_[next]);
    }
    take_from_top(graph, order_[taken], pressure);
    peak.raise_to(pressure);
  }
  return order_;
}

}  // namespace comber::sched

#include "sched/group_order.h"

#include <algorithm>
#include <array>

namespace comber::sched {
namespace {

bool is_group(const mir::Block& block, const SchedUnit& unit) {
  return unit.count == 1 && block.insts[unit.first].pseudo == mir::Pseudo::sched_group_barrier;
}

class GroupOrder {
 public:
  explicit GroupOrder(const Graph& graph) : graph_(graph), placed_(graph.size()) {}

  /// The first unplaced node of a kind that the mask names.
  NodeId first_named(uint32_t mask) {
    NodeId first = graph_.size();
    for (unsigned kind = 0; kind < kind_count; ++kind) {
      if (!mask_names(mask, static_cast<Kind>(kind))) continue;
      NodeId& next = next_of_kind_[kind];
      while (next < graph_.size() && (placed_[next] || graph_.nodes[next].cost.kind != static_cast<Kind>(kind))) ++next;
      first = std::min(first, next);
    }
    return first;
  }

  /// Places the node, behind its unplaced ancestors in their input order.
  void place(NodeId node) {
    if (placed_[node]) return;
    const size_t start = order.size();
    placed_[node] = true;
    order.push_back(node);
    for (size_t i = start; i < order.size(); ++i) {
      for (const Edge& edge : graph_.preds(order[i])) {
        if (!placed_[edge.node]) order.push_back(edge.node);
        placed_[edge.node] = true;
      }
    }
    std::sort(order.begin() + static_cast<ptrdiff_t>(start), order.end());
  }

  std::vector<NodeId> order;

 private:
  const Graph& graph_;
  std::vector<bool> placed_;
  std::array<NodeId, kind_count> next_of_kind_{};
};

}  // namespace

bool has_groups(const mir::Block& block, std::span<const SchedUnit> region) {
  return std::any_of(region.begin(), region.end(), [&](const SchedUnit& unit) { return is_group(block, unit); });
}

std::vector<NodeId> order_by_groups(const mir::Function& function, const mir::Block& block,
                                    std::span<const SchedUnit> region, const Graph& graph) {
  GroupOrder groups(graph);
  for (NodeId barrier = 0; barrier < graph.size(); ++barrier) {
    if (!is_group(block, region[barrier])) continue;
    const auto sources = function.uses(block.insts[region[barrier].first]);
    for (uint32_t taken = 0; taken < sources[1].id; ++taken) {
      const NodeId node = groups.first_named(sources[0].id);
      if (node >= barrier) break;
      groups.place(node);
    }
    groups.place(barrier);
  }
  for (NodeId node = 0; node < graph.size(); ++node) groups.place(node);
  return std::move(groups.order);
}

}  // namespace comber::sched

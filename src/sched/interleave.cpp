#include "sched/interleave.h"

#include <algorithm>
#include <array>
#include <optional>
#include <ranges>

#include "support/bits.h"

namespace comber::sched {
namespace {

/// By strategy, as masks of sched.group.barrier.
constexpr std::array<uint32_t, 4> companion_masks{0x80, 0x90, 0x400, 0x400};
/// The most instructions that rise with one companion.
constexpr size_t longest_chain = 16;

bool is_arithmetic(const Graph::Node& node) { return node.cost.kind <= Kind::trans && !node.is_barrier; }
Pressure at_least_zero(Pressure room) { return {std::max(room.vector, 0), std::max(room.scalar, 0)}; }

/// By node: the fewest registers that are free at any point from just before it to the end.
std::vector<Pressure> least_room(const Graph& graph, std::span<const NodeId> order, Pressure room) {
  std::vector<Pressure> result(graph.size());
  std::vector<bool> is_read(graph.values.size());
  Pressure least = room;
  for (const NodeId id : std::views::reverse(order)) {
    room += graph.nodes[id].results;
    for (const uint32_t value : graph.reads(id)) {
      if (!is_read[value] && !graph.values[value].live_out) room -= graph.values[value].size;
      is_read[value] = true;
    }
    result[id] = least = {std::min(least.vector, room.vector), std::min(least.scalar, room.scalar)};
  }
  return result;
}

/// Holds each transcendental instruction back until something other than arithmetic needs it. The arithmetic that
/// follows from it comes as soon as it can.
std::vector<NodeId> delay_transcendentals(const Graph& graph, std::span<const NodeId> order) {
  enum class State : uint8_t { unseen, held, placed };
  std::vector<State> states(graph.size());
  std::vector<uint32_t> ranks(graph.size());
  std::vector<uint32_t> awaited(graph.size());  // Unplaced predecessors.
  for (uint32_t rank = 0; rank < order.size(); ++rank) {
    ranks[order[rank]] = rank;
    awaited[order[rank]] = static_cast<uint32_t>(graph.preds(order[rank]).size());
  }
  std::vector<NodeId> result;
  const auto release = [&](NodeId last) {
    const size_t start = result.size();
    const auto take = [&](NodeId id) {
      if (std::exchange(states[id], State::placed) != State::placed) result.push_back(id);
    };
    take(last);
    for (size_t i = start; i < result.size(); ++i) {
      for (const Edge& edge : graph.preds(result[i])) take(edge.node);
    }
    std::ranges::sort(std::span(result).subspan(start), {}, [&](NodeId id) { return ranks[id]; });
    for (size_t i = start; i < result.size(); ++i) {
      for (const Edge& edge : graph.succs(result[i])) {
        const bool is_free = --awaited[edge.node] == 0 && states[edge.node] == State::held;
        if (is_free && graph.nodes[edge.node].cost.kind != Kind::trans) take(edge.node);
      }
    }
  };
  for (const NodeId id : order) {
    states[id] = State::held;
    const Graph::Node& node = graph.nodes[id];
    if (!is_arithmetic(node) || (node.cost.kind != Kind::trans && awaited[id] == 0)) release(id);
  }
  for (const NodeId id : order) release(id);
  return result;
}

class Interleaver {
 public:
  Interleaver(const Graph& graph, std::span<const NodeId> order, uint32_t mask, Pressure room)
      : graph_(graph), order_(order), mask_(mask), nodes_(graph.size()), room_(least_room(graph, order, room)) {
    measure_times();
  }

  std::vector<NodeId> run() {
    std::optional<uint32_t> in_gap;  // Companions since the last matrix instruction.
    for (const NodeId id : order_) {
      if (nodes_[id].is_placed) {
        borrowed_ -= graph_.nodes[id].results;
        continue;
      }
      if (kind_of(id) == Kind::matrix) {
        const uint32_t share = divide_up(companions_left_ + in_gap.value_or(0), matrices_left_--);
        for (uint32_t count = in_gap.value_or(share); count < share && raise_next_before(id);) ++count;
        in_gap = 0;
      }
      if (in_gap && is_companion(id)) ++*in_gap;
      place(id);
    }
    return std::move(result_);
  }

 private:
  struct Node {
    uint32_t rank = 0;      ///< In the given order.
    uint32_t time = 0;      ///< Of its issue in that order.
    uint32_t earliest = 0;  ///< When it could issue if all that can rise did.
    bool is_placed = false;
  };

  [[nodiscard]] Kind kind_of(NodeId id) const { return graph_.nodes[id].cost.kind; }
  [[nodiscard]] bool is_companion(NodeId id) const { return mask_names(mask_, kind_of(id)); }
  [[nodiscard]] bool may_rise(NodeId id) const { return is_companion(id) || is_arithmetic(graph_.nodes[id]); }

  void measure_times() {
    uint32_t now = 0;
    uint32_t pipe_free = 0;
    uint32_t rank = 0;
    for (const NodeId id : order_) {
      const Cost& cost = graph_.nodes[id].cost;
      Node& node = nodes_[id];
      for (const Edge& edge : graph_.preds(id)) {
        now = std::max(now, nodes_[edge.node].time + edge.latency);
        node.earliest = std::max(node.earliest, nodes_[edge.node].earliest + edge.latency);
      }
      if (cost.matrix_pipe != 0) pipe_free = (now = std::max(now, pipe_free)) + cost.matrix_pipe;
      node.rank = rank++;
      node.time = std::exchange(now, now + cost.issue);
      if (!may_rise(id)) node.earliest = node.time;
      matrices_left_ += cost.kind == Kind::matrix ? 1 : 0;
      companions_left_ += is_companion(id) ? 1 : 0;
    }
  }

  void place(NodeId id) {
    nodes_[id].is_placed = true;
    companions_left_ -= is_companion(id) ? 1 : 0;
    result_.push_back(id);
  }

  /// Collects a node and its unplaced ancestors. False if one of them cannot rise.
  bool find_chain(NodeId last) {
    chain_.assign(1, last);
    for (size_t i = 0; i < chain_.size(); ++i) {
      for (const Edge& edge : graph_.preds(chain_[i])) {
        if (nodes_[edge.node].is_placed || std::ranges::count(chain_, edge.node) != 0) continue;
        if (!may_rise(edge.node) || chain_.size() == longest_chain) return false;
        chain_.push_back(edge.node);
      }
    }
    return true;
  }

  /// Places the first unplaced companion now, if it can be.
  bool raise_next_before(NodeId matrix) {
    while (next_ < order_.size() && (nodes_[order_[next_]].is_placed || !is_companion(order_[next_]))) ++next_;
    if (next_ == order_.size() || nodes_[order_[next_]].earliest > nodes_[matrix].time || !find_chain(order_[next_]))
      return false;
    Pressure needed = borrowed_;
    for (const NodeId id : chain_) needed += graph_.nodes[id].results;
    if (!needed.fits(at_least_zero(room_[matrix]))) return false;
    borrowed_ = needed;
    std::ranges::sort(chain_, {}, [&](NodeId id) { return nodes_[id].rank; });
    for (const NodeId id : chain_) place(id);
    return true;
  }

  const Graph& graph_;
  std::span<const NodeId> order_;
  uint32_t mask_;
  std::vector<Node> nodes_;
  std::vector<Pressure> room_;
  std::vector<NodeId> result_;
  std::vector<NodeId> chain_;
  Pressure borrowed_;  ///< The results of nodes that have risen from below the present rank.
  uint32_t matrices_left_ = 0;
  uint32_t companions_left_ = 0;
  size_t next_ = 0;  ///< No companion of a lower rank is unplaced.
};

}  // namespace

std::vector<NodeId> interleave_as_hinted(const mir::Function& function, const mir::Block& block,
                                         std::span<const SchedUnit> region, const Graph& graph,
                                         std::span<const NodeId> order, Pressure room) {
  for (const SchedUnit& unit : region) {
    const mir::Inst& inst = block.insts[unit.first];
    if (inst.pseudo != mir::Pseudo::iglp_opt) continue;
    const uint32_t mask = companion_masks.at(function.uses(inst)[0].id);
    if (mask_names(mask, Kind::trans)) {
      const std::vector<NodeId> delayed = delay_transcendentals(graph, order);
      const Pressure before = least_room(graph, order, room)[order.front()];
      const Pressure allowed{std::min(before.vector, 0), std::min(before.scalar, 0)};
      if (allowed.fits(least_room(graph, delayed, room)[delayed.front()]))
        return Interleaver(graph, delayed, mask, room).run();
    }
    return Interleaver(graph, order, mask, room).run();
  }
  return {order.begin(), order.end()};
}

}  // namespace comber::sched

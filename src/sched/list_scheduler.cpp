#include "sched/list_scheduler.h"

#include <utility>

#include "support/error.h"

namespace comber::sched {
namespace {

/// How many places a load, or a step towards one, may jump ahead. It bounds the cost of a choice.
constexpr uint32_t long_reach = 768;
/// Likewise for anything else, which only fills stalls.
constexpr uint32_t short_reach = 32;
/// The matrix pipe is the scarcest unit, so its instructions go this much before they are due.
constexpr int32_t matrix_urgency = 24;
/// Loads that are due together keep this distance, or their addresses would all go first and take their registers.
constexpr int32_t load_spacing = 4;
constexpr int32_t most_room = 4096;
/// The search for an obstacle looks at this many points at once, with vector instructions.
constexpr uint32_t search_step = 32;

}  // namespace

std::span<const Edge> ListScheduler::followers(const Zone& zone, NodeId node) const {
  return zone.mirrored ? graph_->preds(node) : graph_->succs(node);
}

void ListScheduler::measure_room(Pressure room) {
  const Graph& graph = *graph_;
  const auto reset_values = [&] {
    values_.resize(graph.values.size());
    for (size_t i = 0; i < values_.size(); ++i) values_[i] = {graph.values[i].readers, graph.values[i].live_out};
  };
  reset_values();
  vector_room_.resize(graph.size() + 1);
  scalar_room_.resize(graph.size() + 1);
  for (uint32_t point = graph.size();; --point) {
    vector_room_[point] = static_cast<int16_t>(std::clamp(room.vector, 0, most_room));
    scalar_room_[point] = static_cast<int16_t>(std::clamp(room.scalar, 0, most_room));
    if (point == 0) break;
    room += graph.nodes[point - 1].results;
    for (const uint32_t value : graph.reads(point - 1)) {
      if (!values_[value].live_below) room -= graph.values[value].size;
      values_[value].live_below = true;
    }
  }
  reset_values();
}

void ListScheduler::start(Zone& zone) {
  const Graph& graph = *graph_;
  zone.front = 0;
  zone.ready.clear();
  zone.nodes.assign(graph.size() + 1, {});
  int32_t time = 0;
  int32_t pipe_free = 0;
  int32_t pipe_idle = 0;
  for (uint32_t place = 0; place < graph.size(); ++place) {
    const Cost& cost = graph.nodes[flip(zone, place)].cost;
    if (cost.matrix_pipe != 0) {
      if (!zone.mirrored) pipe_idle += std::max(time - pipe_free, 0);
      time = std::max(time, pipe_free);
      pipe_free = time + cost.matrix_pipe;
    }
    zone.nodes[place].planned = time;
    // Were the matrix pipe never idle, its instructions would come this much sooner. Loads keep pace with them.
    zone.nodes[place].due = cost.matrix_pipe != 0 || cost.is_load() ? time - pipe_idle : time;
    time += cost.issue;
  }
  zone.nodes.back().planned = time;
  int32_t next_load_needed = INT32_MIN;
  int32_t next_load_due = 0;
  for (uint32_t place = graph.size(); place-- > 0;) {
    const NodeId id = flip(zone, place);
    const Cost& cost = graph.nodes[id].cost;
    Zone::Node& node = zone.nodes[place];
    // What reads a load in a later region should not wait either.
    if (cost.is_load() && zone.mirrored)
      node.ready = graph.succs(id).empty() ? std::min<uint32_t>(cost.latency, time) : 0;
    if (cost.is_load() && !zone.mirrored) node.due = std::min(node.due, time - cost.latency);
    for (const Edge& edge : followers(zone, id)) {
      node.due = std::min(node.due, zone.nodes[flip(zone, edge.node)].due - static_cast<int32_t>(edge.latency));
    }
    if (cost.kind == Kind::vmem_load && !zone.mirrored) {
      if (std::exchange(next_load_needed, node.due) >= node.due)
        node.due = std::min(node.due, next_load_due - load_spacing);
      next_load_due = node.due;
    }
    node.unscheduled_preds = static_cast<uint32_t>((zone.mirrored ? graph.succs(id) : graph.preds(id)).size());
  }
  for (uint32_t place = 0; place < graph.size(); ++place) {
    if (zone.nodes[place].unscheduled_preds == 0) offer(zone, place);
  }
}

void ListScheduler::offer(Zone& zone, uint32_t place) {
  const bool matrix = graph_->nodes[flip(zone, place)].cost.matrix_pipe != 0;
  zone.ready.add({zone.nodes[place].ready, zone.nodes[place].due - (matrix ? matrix_urgency : 0), place, matrix});
}

/// How many more registers are live between the zone and the node's place once it has moved to the zone.
Pressure ListScheduler::growth_of(const Zone& zone, NodeId node) const {
  Pressure growth = graph_->nodes[node].results;
  for (const uint32_t value : graph_->reads(node)) {
    const ValueState& state = values_[value];
    if (!state.live_below && (zone.mirrored || state.unscheduled_readers == 1)) growth -= graph_->values[value].size;
  }
  return zone.mirrored ? Pressure{-growth.vector, -growth.scalar} : growth;
}

/// The last place that the node cannot pass now, if there is one.
uint32_t ListScheduler::find_obstacle(const Zone& zone, uint32_t place, Pressure growth, Search& last) const {
  const uint32_t distance = place - zone.front;
  if (distance == 0) return no_node;
  const Zone::Node& node = zone.nodes[place];
  const Cost& cost = graph_->nodes[flip(zone, place)].cost;
  const bool grows = growth.vector > 0 || growth.scalar > 0;
  const bool urgent = cost.is_load() || cost.matrix_pipe != 0 ||
                      node.planned - node.due >= static_cast<int32_t>(timing_.shortest_load() / 2);
  const uint32_t reach = urgent || !grows ? long_reach : short_reach;
  if (distance > reach) return place - reach - 1;
  if (!grows) return no_node;
  // Many loads may be waiting for the same registers.
  const bool resumes = last.obstacle < place && last.growth.fits(growth) && growth.fits(last.growth);
  const uint32_t obstacle = last_without_room(zone, resumes ? last.end : zone.front, place, growth);
  if (resumes && obstacle == no_node) {
    last.end = std::max(last.end, place);
  } else {
    last = {growth, place, obstacle};
  }
  return last.obstacle;
}

uint32_t ListScheduler::last_without_room(const Zone& zone, uint32_t begin, uint32_t end, Pressure growth) const {
  const uint32_t size = graph_->size();
  while (end > begin) {
    const uint32_t count = std::min(end - begin, search_step);
    const uint32_t first = zone.mirrored ? size - end + 1 : end - count;
    const auto least = [&](std::span<const int16_t> rooms, int32_t wanted) {
      int16_t result = most_room;
      for (const int16_t room : rooms.subspan(first, wanted > 0 ? count : 0)) result = std::min(result, room);
      return result;
    };
    if (growth.fits({least(vector_room_, growth.vector), least(scalar_room_, growth.scalar)})) {
      end -= count;
      continue;
    }
    for (uint32_t obstacle = end - 1;; --obstacle) {
      const uint32_t point = zone.mirrored ? size - obstacle : obstacle;
      if (!growth.fits({vector_room_[point], scalar_room_[point]})) return obstacle;
    }
  }
  return no_node;
}

ListScheduler::Choice ListScheduler::choose(Zone& zone) {
  for (Search last;; zone.ready.pop()) {
    const auto best = zone.ready.best(zone.nodes[zone.front].planned);
    COMBER_ASSERT(best.has_value());
    const NodeId node = flip(zone, best->node);
    if (scheduled_[node] != 0) continue;
    const Pressure growth = growth_of(zone, node);
    const uint32_t obstacle = find_obstacle(zone, best->node, growth, last);
    if (obstacle == no_node) return {*best, growth};
    outcome_.held_load |= graph_->nodes[node].cost.kind == Kind::vmem_load && growth.vector > 0;
    zone.nodes[best->node].next_parked = zone.nodes[obstacle].first_parked;
    zone.nodes[obstacle].first_parked = best->node;
  }
}

void ListScheduler::take(Zone& zone, const Choice& choice) {
  const uint32_t place = choice.candidate.node;
  const NodeId node = flip(zone, place);
  zone.ready.pop();
  scheduled_[node] = 1;
  const uint32_t first = zone.mirrored ? node + 1 : zone.front;
  const auto take_room = [&](WorkVector<int16_t>& rooms, int32_t growth) {
    if (growth == 0 || place == zone.front) return;
    const auto taken = static_cast<int16_t>(std::clamp(growth, -most_room, most_room));
    for (int16_t& room : std::span(rooms).subspan(first, place - zone.front + 1))
      room = std::clamp<int16_t>(static_cast<int16_t>(room - taken), 0, most_room);
  };
  take_room(vector_room_, choice.growth.vector);
  take_room(scalar_room_, choice.growth.scalar);
  for (const uint32_t value : graph_->reads(node)) {
    --values_[value].unscheduled_readers;
    values_[value].live_below = values_[value].live_below || zone.mirrored;
  }
  const uint32_t time = zone.ready.issue(choice.candidate.stall, graph_->nodes[node].cost);
  outcome_.stalls += choice.candidate.stall;
  for (const Edge& edge : followers(zone, node)) {
    const uint32_t next = flip(zone, edge.node);
    zone.nodes[next].ready = std::max(zone.nodes[next].ready, time + edge.latency);
    if (--zone.nodes[next].unscheduled_preds == 0) offer(zone, next);
  }
}

void ListScheduler::advance(Zone& zone) {
  for (; zone.front < graph_->size() && scheduled_[flip(zone, zone.front)] != 0; ++zone.front) {
    for (uint32_t parked = zone.nodes[zone.front].first_parked; parked != no_node;
         parked = zone.nodes[parked].next_parked)
      offer(zone, parked);
  }
}

std::span<const NodeId> ListScheduler::run(const Graph& graph, SchedDirection direction, Pressure room) {
  graph_ = &graph;
  outcome_ = {};
  measure_room(room);
  scheduled_.assign(graph.size(), 0);
  order_.resize(graph.size());
  const std::span<Zone> zones = std::span(zones_).subspan(direction == SchedDirection::bottom_up ? 1 : 0,
                                                          direction == SchedDirection::bidirectional ? 2 : 1);
  for (Zone& zone : zones) start(zone);
  for (uint32_t top = 0, bottom = graph.size(); top < bottom;) {
    Zone* winner = &zones[0];
    Choice choice = choose(*winner);
    if (zones.size() > 1) {
      const Choice other = choose(zones[1]);
      if (other.candidate < choice.candidate) {
        choice = other;
        winner = &zones[1];
      }
    }
    take(*winner, choice);
    order_[winner->mirrored ? --bottom : top++] = flip(*winner, choice.candidate.node);
    for (Zone& zone : zones) advance(zone);
  }
  return order_;
}

}  // namespace comber::sched

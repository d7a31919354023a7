#include "driver/call_graph.h"

#include <algorithm>

#include "support/bits.h"

namespace comber::driver {
namespace {

constexpr uint32_t unset = ~0U;

/// The last node stands for every indirect call.
std::vector<std::vector<uint32_t>> call_edges(const Program& program) {
  const auto indirect = static_cast<uint32_t>(program.functions.size());
  std::vector<std::vector<uint32_t>> edges(indirect + 1);
  for (uint32_t index = 0; index < indirect; ++index) {
    const FunctionInfo& info = program.functions[index];
    for (const SymbolId callee : info.callees) {
      if (program.symbols[callee].defined) edges[index].push_back(program.symbols[callee].index);
    }
    if (info.calls_indirectly) edges[index].push_back(indirect);
    if (info.address_taken && info.kind == FunctionKind::callable) edges[indirect].push_back(index);
  }
  return edges;
}

/// Tarjan's algorithm, with its own stack.
class Grouper {
 public:
  explicit Grouper(const Program& program) : edges_(call_edges(program)), nodes_(edges_.size()) {
    for (uint32_t root = 0; root + 1 < nodes_.size(); ++root) {
      if (nodes_[root].order == unset) search(root);
    }
  }

  std::vector<CallGroup> groups;

 private:
  struct Node {
    uint32_t order = unset;
    uint32_t lowest = unset;
    uint32_t next_edge = 0;
    uint32_t group = unset;
  };

  void search(uint32_t root) {
    for (path_.push_back(root); !path_.empty();) {
      const uint32_t index = path_.back();
      Node& node = nodes_[index];
      if (node.order == unset) {
        node.order = node.lowest = visited_++;
        open_.push_back(index);
      }
      if (node.next_edge == edges_[index].size()) {
        if (node.lowest == node.order) close_group(index);
        path_.pop_back();
        continue;
      }
      const uint32_t callee = edges_[index][node.next_edge];
      if (nodes_[callee].order == unset) {
        path_.push_back(callee);
        continue;
      }
      if (nodes_[callee].group == unset) node.lowest = std::min(node.lowest, nodes_[callee].lowest);
      ++node.next_edge;
    }
  }

  void close_group(uint32_t root) {
    const auto number = static_cast<uint32_t>(groups.size());
    CallGroup& group = groups.emplace_back();
    const auto first = std::find(open_.rbegin(), open_.rend(), root).base() - 1;
    const std::span members(first, open_.end());
    for (const uint32_t member : members) nodes_[member].group = number;
    for (const uint32_t member : members) {
      if (member + 1 != nodes_.size()) group.functions.push_back(member);
      for (const uint32_t callee : edges_[member]) {
        group.recursive = group.recursive || nodes_[callee].group == number;
        if (nodes_[callee].group != number) group.callees.push_back(nodes_[callee].group);
      }
    }
    open_.erase(first, open_.end());
  }

  std::vector<std::vector<uint32_t>> edges_;
  std::vector<Node> nodes_;
  std::vector<uint32_t> path_;
  std::vector<uint32_t> open_;
  uint32_t visited_ = 0;
};

}  // namespace

std::vector<CallGroup> group_functions(const Program& program) { return Grouper(program).groups; }

void cover(mir::Resources& total, const mir::Resources& other) {
  total.sgprs = std::max(total.sgprs, other.sgprs);
  total.vgprs = std::max(total.vgprs, other.vgprs);
  total.agprs = std::max(total.agprs, other.agprs);
  total.uses_vcc = total.uses_vcc || other.uses_vcc;
  total.dynamic_stack = total.dynamic_stack || other.dynamic_stack;
  total.calls_outside = total.calls_outside || other.calls_outside;
  total.frame_bytes = std::max(total.frame_bytes, other.frame_bytes);
  total.frame_alignment = std::max(total.frame_alignment, other.frame_alignment);
}

mir::Resources with_callees(mir::Resources own, const mir::Resources& callees) {
  uint64_t frame = own.frame_bytes;
  if (callees.frame_bytes != 0) frame = align_up(frame, callees.frame_alignment) + callees.frame_bytes;
  cover(own, callees);
  own.frame_bytes = std::min<uint64_t>(frame, ~uint32_t{0});
  return own;
}

}  // namespace comber::driver

#include "opt/trip_count.h"

#include <algorithm>

#include "ir/evaluate.h"
#include "ir/properties.h"
#include "opt/places.h"
#include "support/bits.h"

namespace comber::opt {
namespace {

constexpr size_t max_values = 24;
constexpr uint32_t failed = ~uint32_t{0};

/// The values that a loop's condition depends on, as a program that can be run.
class Recurrence {
 public:
  Recurrence(const ir::Function& function, const NaturalLoops& loops, BlockId header)
      : f_(function), loops_(loops), header_(header) {}

  /// Whether the condition is such a program.
  bool trace(Value condition) {
    condition_ = add(condition, 0);
    for (size_t i = 0; i < counters_.size() && condition_ != failed; ++i) {
      const uint32_t next = add(incoming(nodes_[counters_[i].node].value, true), 0);
      if (next == failed) return false;
      counters_[i].next = next;
    }
    return condition_ != failed && (base_ == no_value || compares_pointers());
  }

  /// Gives the condition of one more iteration.
  std::optional<bool> step() {
    for (Node& node : nodes_) {
      const ir::Inst& inst = f_[node.value];
      if (!node.is_computed) continue;
      ir::Calculation calculation{inst.op, inst.type, f_[f_.arg(node.value, 0)].type, inst.aux};
      for (uint32_t i = 0; i < inst.arg_count; ++i) calculation.args[i] = nodes_[node.args[i]].bits;
      const std::optional<ir::Outcome> outcome = ir::evaluate(calculation);
      if (!outcome) return std::nullopt;
      node.bits = outcome->bits;
    }
    const bool result = nodes_[condition_].bits != 0;
    for (Counter& counter : counters_) counter.carried = nodes_[counter.next].bits;
    for (const Counter& counter : counters_) nodes_[counter.node].bits = counter.carried;
    return result;
  }

 private:
  struct Node {
    Value value;
    uint64_t bits = 0;
    bool is_computed = false;
    std::array<uint32_t, 3> args{};
  };
  struct Counter {
    uint32_t node;
    uint32_t next = 0;
    uint64_t carried = 0;
  };

  /// What a phi of the header gets on all edges from inside the loop, or on all from outside; no_value if they differ.
  [[nodiscard]] Value incoming(Value phi, bool from_inside) const {
    Value found = no_value;
    for (uint32_t i = 0; i < f_[phi].arg_count; ++i) {
      if (loops_.contains(header_, f_.blocks[header_].preds[i]) != from_inside) continue;
      if (found != no_value && found != f_.arg(phi, i)) return no_value;
      found = f_.arg(phi, i);
    }
    return found;
  }

  /// The bits of a value from outside the loop. One unknown pointer may stand at an address of our choice.
  std::optional<uint64_t> fixed_bits(Value value) {
    constexpr uint64_t base_address = 1 << 30;
    if (value == no_value) return std::nullopt;
    if (f_[value].op == Op::constant) return f_[value].bits();
    const Place place = split_pointer(f_, value);
    if (base_ != no_value && base_ != place.root) return std::nullopt;
    base_ = place.root;
    return (base_address + place.offset) & low_mask(bit_width(f_[value].type));
  }

  /// Whether the condition only tests pointers for equality, so that any address can stand for the unknown base.
  [[nodiscard]] bool compares_pointers() const {
    const ir::Inst& test = f_[nodes_[condition_].value];
    return test.op == Op::icmp && static_cast<ir::IntPredicate>(test.aux) <= ir::IntPredicate::ne &&
           std::ranges::all_of(nodes_, [&](const Node& node) {
             return !node.is_computed || &f_[node.value] == &test || f_[node.value].op == Op::ptr_add;
           });
  }

  uint32_t add(Value value, size_t depth) {
    if (value == no_value || nodes_.size() + depth > max_values) return failed;
    const auto known = std::ranges::find(nodes_, value, &Node::value);
    if (known != nodes_.end()) return static_cast<uint32_t>(known - nodes_.begin());
    const ir::Inst& inst = f_[value];
    Node node{value};
    const bool is_counter = inst.op == Op::phi && inst.block == header_;
    if (is_counter || is_floating(inst.op) || !loops_.contains(header_, inst.block)) {
      const std::optional<uint64_t> bits =
          inst.type <= Type::b64 ? fixed_bits(is_counter ? incoming(value, false) : value) : std::nullopt;
      if (!bits) return failed;
      node.bits = *bits;
      if (is_counter) counters_.push_back({static_cast<uint32_t>(nodes_.size())});
    } else {
      node.is_computed = true;
      const bool is_plain =
          inst.op != Op::phi && is_computation(inst.op) && kind(inst.op) != OpKind::real && inst.type <= Type::b64;
      if (!is_plain || inst.arg_count == 0 || inst.arg_count > node.args.size()) return failed;
      for (uint32_t i = 0; i < inst.arg_count; ++i) {
        node.args[i] = add(f_.arg(value, i), depth + 1);
        if (node.args[i] == failed) return failed;
      }
    }
    nodes_.push_back(node);
    return static_cast<uint32_t>(nodes_.size() - 1);
  }

  const ir::Function& f_;
  const NaturalLoops& loops_;
  BlockId header_;
  std::vector<Node> nodes_;  ///< Each after its arguments.
  std::vector<Counter> counters_;
  uint32_t condition_ = failed;
  Value base_ = no_value;
};

}  // namespace

uint32_t count_trips(const ir::Function& function, const NaturalLoops& loops, BlockId exiting, uint32_t limit) {
  const BlockId header = loops.innermost(exiting);
  const Edges& succs = function.blocks[exiting].succs;
  if (succs.size() != 2 || loops.contains(header, succs[0]) == loops.contains(header, succs[1])) return 0;
  for (const BlockId pred : function.blocks[header].preds) {
    if (loops.contains(header, pred) && !loops.dominators.dominates(exiting, pred)) return 0;
  }
  Recurrence recurrence(function, loops, header);
  if (!recurrence.trace(function.arg(function.terminator(exiting), 0))) return 0;
  const bool stays_if = loops.contains(header, succs[0]);
  for (uint32_t trips = 1; trips <= limit; ++trips) {
    const std::optional<bool> condition = recurrence.step();
    if (condition != stays_if) return condition ? trips : 0;
  }
  return 0;
}

}  // namespace comber::opt

#include "flow/hub.h"

#include <algorithm>
#include <array>
#include <utility>

#include "ir/cfg.h"
#include "support/bits.h"

namespace comber::flow {
namespace {

using ir::BlockId;
using ir::Flag;
using ir::Op;
using ir::Type;
using ir::Value;

constexpr uint32_t not_routed = ~uint32_t{0};

class Router {
 public:
  Router(ir::Function& function, const Hub& hub, std::span<const Edge> edges)
      : function_(function), hub_(hub), flags_(hub.leaves_loop ? Flag::divergent : Flag::none) {
    for (const Edge& edge : edges) {
      Edges& preds = function.blocks[hub.block].preds;
      if (targets_.empty() || targets_.back().block != edge.to) targets_.push_back({edge.to, {}});
      targets_.back().sources.emplace_back(edge.from, static_cast<uint32_t>(preds.size()));
      preds.push_back(edge.from);
      retarget(function, edge.from, edge.to, hub.block);
    }
  }

  std::vector<Edge> run() {
    const Value selector = targets_.size() > 1 ? make_selector() : ir::no_value;
    if (targets_.size() >= many_targets && !hub_.leaves_loop) {
      add_search(selector, hub_.dispatch, 0, static_cast<uint32_t>(targets_.size()));
    } else {
      add_chain(selector);
    }
    for (const auto& [block, condition] : tests_) {
      ir::append(function_, block, {.op = Op::branch, .flags = flags_}, std::array{condition});
    }
    if (tests_.empty()) ir::append(function_, hub_.dispatch, {.op = Op::jump});
    std::vector<Value>& insts = function_.blocks[hub_.block].insts;
    insts.insert(insts.begin(), hub_phis_.begin(), hub_phis_.end());
    return std::move(new_edges_);
  }

 private:
  struct Target {
    BlockId block;
    std::vector<std::pair<BlockId, uint32_t>> sources;  ///< Each with its place among the hub's predecessors.
  };

  struct SharedPhis {
    std::vector<Value> phis;
    size_t used = 0;  ///< By the current target.
  };

  [[nodiscard]] size_t hub_preds() const { return function_.blocks[hub_.block].preds.size(); }

  void add_test(BlockId block, ir::IntPredicate predicate, Value selector, uint32_t number) {
    const std::array compared{selector, make_constant(function_, Type::b32, number)};
    const ir::Inst test{.op = Op::icmp, .type = Type::b1, .flags = flags_, .aux = static_cast<uint32_t>(predicate)};
    tests_.emplace_back(block, ir::append(function_, block, test, compared));
  }

  BlockId add_successor(BlockId block) {
    const BlockId next = ir::add_block(function_);
    function_.blocks[block].succs.push_back(next);
    function_.blocks[next].preds.push_back(block);
    return next;
  }

  /// Tests for one target after the other.
  void add_chain(Value selector) {
    BlockId test = hub_.dispatch;
    for (uint32_t i = 0; i < targets_.size(); ++i) {
      reconnect(targets_[i], test);
      if (i + 1 < targets_.size()) add_test(test, ir::IntPredicate::eq, selector, i);
      if (i + 2 < targets_.size()) test = add_successor(test);
    }
  }

  /// A binary search from `block` for the targets from `first` up to `end`, of which there are at least two.
  void add_search(Value selector, BlockId block, uint32_t first, uint32_t end) {
    const uint32_t middle = first + (end - first) / 2;
    for (const auto& [low, high] : {std::pair(first, middle), std::pair(middle, end)}) {
      if (high - low == 1) {
        reconnect(targets_[low], block);
      } else {
        add_search(selector, add_successor(block), low, high);
      }
    }
    add_test(block, ir::IntPredicate::ult, selector, middle);
  }

  Value make_hub_phi(Type type, std::span<const Value> arguments) {
    hub_phis_.push_back(function_.add({.op = Op::phi, .type = type, .flags = flags_, .block = hub_.block}, arguments));
    return hub_phis_.back();
  }

  Value make_selector() {
    std::vector<Value> arguments(hub_preds(), make_undef(function_, Type::b32));
    for (uint32_t i = 0; i < targets_.size(); ++i) {
      const Value number = make_constant(function_, Type::b32, i);
      for (const auto& source : targets_[i].sources) arguments[source.second] = number;
    }
    return make_hub_phi(Type::b32, arguments);
  }

  /// For each predecessor of the target, its place at the hub.
  [[nodiscard]] std::vector<uint32_t> places_at_hub(Target& target) const {
    std::sort(target.sources.begin(), target.sources.end());
    std::vector<uint32_t> places;
    for (const BlockId pred : function_.blocks[target.block].preds) {
      const auto found = std::lower_bound(target.sources.begin(), target.sources.end(), std::pair(pred, uint32_t{0}));
      places.push_back(found != target.sources.end() && found->first == pred ? found->second : not_routed);
    }
    return places;
  }

  /// Replaces the routed edges of a target by one from `test`, which becomes its last predecessor.
  void reconnect(Target& target, BlockId test) {
    const std::vector<uint32_t> places = places_at_hub(target);
    const size_t phi_count = ir::phis(function_, target.block).size();
    std::vector<Value>& insts = function_.blocks[target.block].insts;
    for (SharedPhis& shared : shared_) shared.used = 0;
    for (size_t i = 0; i < phi_count; ++i) {
      if (targets_.size() >= many_targets && (!hub_.leaves_loop || function_[insts[i]].divergent())) {
        feed_shared_phi(insts[i], places);
      } else {
        reconnect_phi(insts[i], places);
      }
    }
    std::erase_if(insts, [&](Value value) { return function_[value].block != target.block; });

    Edges& preds = function_.blocks[target.block].preds;
    size_t kept = 0;
    for (size_t i = 0; i < preds.size(); ++i) {
      if (places[i] == not_routed) preds[kept++] = preds[i];
    }
    preds.resize(kept);
    preds.push_back(test);
    function_.blocks[test].succs.push_back(target.block);
    new_edges_.push_back({test, target.block});
  }

  /// Passes the routed arguments of `phi` through a phi of the hub that its target does not use yet.
  void feed_shared_phi(Value phi, std::span<const uint32_t> places) {
    const Type type = function_[phi].type;
    SharedPhis& shared = shared_[static_cast<unsigned>(type)];
    if (shared.used == shared.phis.size()) {
      arguments_.assign(hub_preds(), make_undef(function_, type));
      shared.phis.push_back(make_hub_phi(type, arguments_));
    }
    const Value passed = shared.phis[shared.used++];
    const std::span<Value> args = function_.args(phi);
    uint32_t kept = 0;
    for (size_t i = 0; i < places.size(); ++i) {
      (places[i] == not_routed ? args[kept++] : function_.args(passed)[places[i]]) = args[i];
    }
    args[kept] = passed;
    function_[phi].arg_count = kept + 1;
  }

  void reconnect_phi(Value phi, std::span<const uint32_t> places) {
    const Type type = function_[phi].type;
    const bool needs_undef = hub_.leaves_loop || targets_.size() > 1;
    arguments_.assign(hub_preds(), needs_undef ? make_undef(function_, type) : ir::no_value);
    const std::span<Value> args = function_.args(phi);
    Value passed = ir::no_value;
    bool differ = false;
    uint32_t kept = 0;
    for (size_t i = 0; i < places.size(); ++i) {
      if (places[i] == not_routed) {
        args[kept++] = args[i];
        continue;
      }
      differ |= passed != ir::no_value && passed != args[i];
      passed = arguments_[places[i]] = args[i];
    }
    const bool reaches_hub = targets_.size() == 1 || hub_.leaves_loop || function_[passed].block == ir::no_block;
    if (differ || !reaches_hub) {
      if (kept == 0) return move_to_hub(phi);
      passed = make_hub_phi(type, arguments_);
    }
    function_.args(phi)[kept] = passed;
    function_[phi].arg_count = kept + 1;
  }

  void move_to_hub(Value phi) {
    ir::Inst& inst = function_[phi];
    inst.block = hub_.block;
    // The phi is undef in lanes that are bound for another target.
    if (targets_.size() > 1 || hub_.leaves_loop) function_.known[phi].defined = false;
    inst.first_arg = static_cast<uint32_t>(function_.arg_pool.size());
    inst.arg_count = static_cast<uint32_t>(arguments_.size());
    function_.arg_pool.insert(function_.arg_pool.end(), arguments_.begin(), arguments_.end());
    hub_phis_.push_back(phi);
  }

  ir::Function& function_;
  Hub hub_;
  Flag flags_;
  std::vector<Target> targets_;
  std::vector<std::pair<BlockId, Value>> tests_;
  std::vector<Edge> new_edges_;
  std::vector<Value> hub_phis_;
  std::array<SharedPhis, static_cast<unsigned>(Type::b64) + 1> shared_;  ///< By type.
  std::vector<Value> arguments_;
};

}  // namespace

Value make_constant(ir::Function& function, Type type, uint32_t bits) {
  const Value value = function.add({.op = Op::constant, .type = type, .aux = bits});
  function.known[value] = {.zero = ~uint64_t{bits} & low_mask(bit_width(type)), .one = bits};
  return value;
}

Value make_undef(ir::Function& function, Type type) { return function.add({.op = Op::undef, .type = type}); }

Value add_phi(ir::Function& function, BlockId block, Type type, Flag flags, std::span<const Value> arguments) {
  const Value phi = function.add({.op = Op::phi, .type = type, .flags = flags, .block = block}, arguments);
  std::vector<Value>& insts = function.blocks[block].insts;
  insts.insert(insts.begin(), phi);
  return phi;
}

void retarget(ir::Function& function, BlockId from, BlockId before, BlockId now) {
  Edges& succs = function.blocks[from].succs;
  *std::find(succs.begin(), succs.end(), before) = now;
}

std::vector<Edge> route_through(ir::Function& function, const Hub& hub, std::span<const Edge> edges) {
  return Router(function, hub, edges).run();
}

BlockId merge_edges(ir::Function& function, std::span<const Edge> edges) {
  const BlockId block = ir::add_block(function);
  route_through(function, {block, block}, edges);
  return block;
}

}  // namespace comber::flow

#include "flow/loop_exits.h"

#include <algorithm>
#include <array>
#include <vector>

#include "flow/hub.h"
#include "flow/layout.h"
#include "ir/cfg.h"

namespace comber::flow {
namespace {

using ir::BlockId;
using ir::Flag;
using ir::no_block;
using ir::no_value;
using ir::Op;
using ir::Type;
using ir::Value;

/// For each block, the header of the innermost divergent loop around it.
std::vector<BlockId> innermost_divergent_loops(const ir::Function& function) {
  std::vector<BlockId> loops(function.blocks.size(), no_block);
  for (BlockId block = 1; block < loops.size(); ++block) {
    if (function.blocks[block].divergent_loop) {
      loops[block] = block;
    } else if (const BlockId level = level_of(function, block); level != no_block) {
      loops[block] = loops[level];
    }
  }
  return loops;
}

/// Where a divergent loop has many exits, gives a value that is read below just one of them a phi there. The hub can
/// then pass all such values through a few phis, rather than one each.
class ExitPhis {
 public:
  ExitPhis(ir::Function& function, std::span<const BlockId> loops, std::span<const std::vector<Edge>> exits)
      : function_(function),
        loops_(loops),
        exit_above_(loops.size(), no_block),
        phis_(function.insts.size(), no_value) {
    for (const std::vector<Edge>& edges : exits) {
      if (edges.size() < many_targets) continue;
      for (const Edge& edge : edges) {
        if (function.blocks[edge.to].preds.size() == 1) exit_above_[edge.to] = edge.to;
      }
    }
    for (BlockId block = 1; block < loops.size(); ++block) {
      if (exit_above_[block] == no_block) exit_above_[block] = exit_above_[function.blocks[block].dominator];
    }
  }

  void run() {
    for (BlockId block = 1; block < loops_.size(); ++block) {
      for (const Value user : function_.blocks[block].insts) {
        for (uint32_t i = 0; i < function_[user].arg_count; ++i) {
          const BlockId place = function_[user].op == Op::phi ? function_.blocks[block].preds[i] : block;
          const Value passed = pass_through(function_.arg(user, i), exit_above_[place]);
          function_.args(user)[i] = passed;
        }
      }
    }
    for (Value phi = phis_.size(); phi < function_.insts.size(); ++phi) {
      std::vector<Value>& insts = function_.blocks[function_[phi].block].insts;
      insts.insert(insts.begin(), phi);
    }
  }

 private:
  Value pass_through(Value value, BlockId exit) {
    const ir::Inst inst = function_[value];
    if (exit == no_block || inst.block == no_block || inst.type > Type::b64 ||
        !in_loop(function_, loops_[function_.blocks[exit].preds[0]], inst.block)) {
      return value;
    }
    Value& phi = phis_[value];
    if (phi == no_value || function_[phi].block != exit) {
      phi =
          function_.add({.op = Op::phi, .type = inst.type, .flags = Flag::divergent, .block = exit}, std::array{value});
      function_.known[phi] = function_.known[value];
    }
    return phi;
  }

  ir::Function& function_;
  std::span<const BlockId> loops_;
  WorkVector<BlockId> exit_above_;  ///< Per block, the nearest such exit that dominates it.
  WorkVector<Value> phis_;          ///< Per value that there was at first, the last phi made for it.
};

/// Returns the edges that now stand for `exits`.
std::vector<Edge> add_exiting_latch(ir::Function& function, BlockId header, std::vector<Edge>& exits) {
  // The nearest target is tested last, which keeps all the tests inside the enclosing loop.
  std::stable_sort(exits.begin(), exits.end(), [](const Edge& a, const Edge& b) { return a.to > b.to; });
  const BlockId old_latch = function.blocks[header].loop_latch;
  const BlockId latch = ir::add_block(function);
  const BlockId exit = ir::add_block(function);
  const Value old_branch = function.terminator(old_latch);
  const bool repeats_if_true = function.blocks[old_latch].succs[0] == header;
  const bool old_latch_exits = function[old_branch].op == Op::branch;
  const Value old_condition = old_latch_exits ? function.arg(old_branch, 0) : make_constant(function, Type::b1, 1);
  if (!old_latch_exits) function.blocks[latch].preds.push_back(old_latch);

  std::vector<Edge> routed = route_through(function, {latch, exit, true}, exits);
  function.blocks[old_latch].succs = {latch};
  function[old_branch].op = Op::jump;
  function[old_branch].flags = Flag::none;
  function[old_branch].arg_count = 0;

  std::vector<Value> conditions(function.blocks[latch].preds.size(),
                                make_constant(function, Type::b1, !repeats_if_true));
  conditions[ir::pred_index(function, latch, old_latch)] = old_condition;
  const Value condition = add_phi(function, latch, Type::b1, Flag::divergent, conditions);
  ir::append(function, latch, {.op = Op::branch, .flags = Flag::divergent, .location = function[old_branch].location},
             std::array{condition});
  function.blocks[latch].succs = {repeats_if_true ? header : exit, repeats_if_true ? exit : header};
  function.blocks[exit].preds = {latch};
  function.blocks[header].preds[ir::pred_index(function, header, old_latch)] = latch;
  function.blocks[header].loop_latch = latch;
  return routed;
}

class Closer {
 public:
  explicit Closer(ir::Function& function)
      : function_(function),
        tree_(function),
        loops_(innermost_divergent_loops(function)),
        added_phis_(function.blocks.size()),
        added_after_phis_(function.blocks.size()),
        added_at_end_(function.blocks.size()) {}

  void run() {
    for (BlockId block = 1; block < function_.blocks.size(); ++block) {
      for (const Value value : function_.blocks[block].insts) close_arguments(value, block);
    }
    for (BlockId block = 1; block < function_.blocks.size(); ++block) {
      std::vector<Value>& insts = function_.blocks[block].insts;
      if (!added_phis_[block].empty()) {
        const auto phi_count = static_cast<std::ptrdiff_t>(ir::phis(function_, block).size());
        insts.insert(insts.begin() + phi_count, added_after_phis_[block].begin(), added_after_phis_[block].end());
        insts.insert(insts.begin() + phi_count, added_phis_[block].begin(), added_phis_[block].end());
      }
      insts.insert(insts.end() - 1, added_at_end_[block].begin(), added_at_end_[block].end());
    }
  }

 private:
  struct Versions {
    Value at_latch = no_value;
    Value closed = no_value;
    Value farthest = no_value;         ///< The latest version that a use needed, after several loops.
    BlockId farthest_loop = no_block;  ///< The last of those.
  };

  Versions& versions(Value value) {
    if (value >= versions_.size()) versions_.resize(function_.insts.size());
    return versions_[value];
  }

  void close_arguments(Value user, BlockId block) {
    const bool is_phi = function_[user].op == Op::phi;
    const ir::Block& def_block = function_.blocks[block];
    for (uint32_t i = 0; i < function_[user].arg_count; ++i) {
      const BlockId use_block = is_phi ? def_block.preds[i] : block;
      Value arg = function_.arg(user, i);
      if (function_[arg].block == no_block || loops_[function_[arg].block] == no_block) continue;
      arg = version_in(use_block, arg);
      if (is_phi && def_block.divergent_loop && use_block == def_block.loop_latch) arg = carry_to_latch(arg, use_block);
      function_.args(user)[i] = arg;
    }
  }

  /// Closes a value for each divergent loop that it leaves on the way to `block`.
  Value version_in(BlockId block, Value value) {
    BlockId loop = loops_[function_[value].block];
    if (in_loop(function_, loop, block)) return value;
    const Versions known = versions(value);
    const bool resumes = known.farthest != no_value && !in_loop(function_, known.farthest_loop, block);
    Value version = resumes ? known.farthest : value;
    while ((loop = loops_[function_[version].block]) != no_block && !in_loop(function_, loop, block)) {
      version = close(version, loop);
      versions(value).farthest = version;
      versions(value).farthest_loop = loop;
    }
    return version;
  }

  Value add(std::vector<std::vector<Value>>& lists, const ir::Inst& inst, std::span<const Value> arguments) {
    const Value value = function_.add(inst, arguments);
    lists[inst.block].push_back(value);
    return value;
  }

  [[nodiscard]] bool reaches(Value value, BlockId block) const {
    return tree_.dominates(function_[value].block, block);
  }

  /// The value on the latch's edges that it dominates; lanes that come by the others never read it.
  Value add_latch_phi(Value value, BlockId latch, Flag flags) {
    const Type type = function_[value].type;
    const Value undef = make_undef(function_, type);
    std::vector<Value> arguments;
    for (const BlockId pred : function_.blocks[latch].preds) arguments.push_back(reaches(value, pred) ? value : undef);
    return add(added_phis_, {.op = Op::phi, .type = type, .flags = flags, .block = latch}, arguments);
  }

  /// The value at the latch, through a phi if it does not dominate that. Only lanes that stay in the loop read the phi,
  /// so it is uniform if the value is.
  Value carry_to_latch(Value value, BlockId latch) {
    if (reaches(value, latch)) return value;
    if (versions(value).at_latch == no_value) {
      const Value phi = add_latch_phi(value, latch, function_[value].flags & Flag::divergent);
      versions(value).at_latch = phi;
    }
    return versions(value).at_latch;
  }

  Value close_narrow(Value value, BlockId latch) {
    if (!reaches(value, latch)) {
      value =
          function_[value].divergent() ? carry_to_latch(value, latch) : add_latch_phi(value, latch, Flag::divergent);
    }
    const Edges& succs = function_.blocks[latch].succs;
    const BlockId exit = std::max(succs[0], succs[1]);
    const Value phi =
        add(added_phis_, {.op = Op::phi, .type = function_[value].type, .flags = Flag::divergent, .block = exit},
            std::array{value});
    function_.known[phi] = function_.known[value];
    return phi;
  }

  /// No phi is wider than b64, so a tuple leaves dword by dword.
  Value close_tuple(Value value, BlockId latch) {
    const ir::Inst tuple = function_[value];
    std::vector<Value> parts;
    for (uint32_t i = 0; i < dwords(tuple.type); ++i) {
      const ir::Inst extract{
          .op = Op::extract, .type = Type::b32, .flags = tuple.flags & Flag::divergent, .aux = i, .block = tuple.block};
      parts.push_back(close_narrow(add(added_at_end_, extract, std::array{value}), latch));
    }
    const BlockId exit = function_[parts[0]].block;
    return add(added_after_phis_, {.op = Op::concat, .type = tuple.type, .flags = Flag::divergent, .block = exit},
               parts);
  }

  Value close(Value value, BlockId loop) {
    if (versions(value).closed == no_value) {
      const BlockId latch = function_.blocks[loop].loop_latch;
      const Value closed = function_[value].type > Type::b64 ? close_tuple(value, latch) : close_narrow(value, latch);
      versions(value).closed = closed;
    }
    return versions(value).closed;
  }

  ir::Function& function_;
  ir::DominatorTree tree_;
  std::vector<BlockId> loops_;
  WorkVector<Versions> versions_;
  std::vector<std::vector<Value>> added_phis_;
  std::vector<std::vector<Value>> added_after_phis_;
  std::vector<std::vector<Value>> added_at_end_;
};

}  // namespace

void route_exits_through_latches(ir::Function& function) {
  const std::vector<BlockId> loops = innermost_divergent_loops(function);
  const auto count = static_cast<BlockId>(loops.size());
  std::vector<std::vector<Edge>> exits(count);
  const auto note_exit = [&](BlockId block, const Edge& edge) {
    if (block != no_block && loops[block] != no_block && !in_loop(function, loops[block], edge.to)) {
      exits[loops[block]].push_back(edge);
    }
  };
  for (BlockId block = 1; block < count; ++block) {
    for (const BlockId succ : function.blocks[block].succs) note_exit(block, {block, succ});
  }
  const auto are_many = [](const std::vector<Edge>& edges) { return edges.size() >= many_targets; };
  if (std::any_of(exits.begin(), exits.end(), are_many)) ExitPhis(function, loops, exits).run();
  for (BlockId header = count - 1; header > 0; --header) {
    std::vector<Edge>& edges = exits[header];
    if (edges.empty()) continue;
    if (edges.size() > 1 || edges[0].from != function.blocks[header].loop_latch) {
      edges = add_exiting_latch(function, header, edges);
    }
    for (const Edge& edge : edges) note_exit(function.blocks[header].outer_loop, edge);
  }
}

void close_loop_values(ir::Function& function) { Closer(function).run(); }

}  // namespace comber::flow

#include "sched/graph_builder.h"

#include <algorithm>

#include "isa/opcodes.h"
#include "support/short_lists.h"

namespace comber::sched {

using isa::Effect;
using mir::Inst;
using mir::Operand;
using mir::Pseudo;

GraphBuilder::GraphBuilder(const mir::Function& function, const Timing& timing)
    : function_(function), timing_(timing), memory_(function.info().alias_domains) {}

const Graph& GraphBuilder::build(const mir::Block& block, std::span<const SchedUnit> region, const LiveValues* live) {
  live_ = live;
  if (live != nullptr && cuts_.empty()) {
    value_numbers_.resize(function_.banks.size());
    cuts_.resize(function_.banks.size() + 1);
  }
  first_value_number_ += static_cast<uint32_t>(graph_.values.size());
  first_node_number_ += static_cast<uint32_t>(graph_.nodes.size());
  first_reader_ = static_cast<uint32_t>(readers_.size());
  ++region_number_;
  graph_.nodes.assign(region.size() + 1, {});
  graph_.pred_edges.clear();
  graph_.read_values.clear();
  graph_.values.clear();
  run_lengths_.clear();
  last_readers_.clear();
  last_edges_.assign(region.size(), ~0U);
  memory_.clear();

  has_masks_ = false;
  const std::span<const Inst> insts = block.insts;
  for (const Inst& inst :
       insts.subspan(region.front().first, region.back().first + region.back().count - region.front().first)) {
    has_masks_ = has_masks_ || inst.pseudo == Pseudo::sched_barrier;
    if (live != nullptr) cut_values(inst);
  }
  last_mask_.fill(no_node);
  for (auto& nodes : since_mask_) nodes.clear();

  for (node_ = 0; node_ < region.size(); ++node_) {
    Graph::Node& node = graph_.nodes[node_];
    node.first_pred = static_cast<uint32_t>(graph_.pred_edges.size());
    node.first_read = static_cast<uint32_t>(graph_.read_values.size());
    unsigned issue = 0;
    for (const Inst& inst : insts.subspan(region[node_].first, region[node_].count)) {
      const Cost cost = timing_.cost_of(function_, inst);
      issue += cost.issue;
      if (cost.latency >= node.cost.latency) node.cost = cost;
      add_sources(inst, cost);
      add_results(inst);
      if (has_any(region[node_].effects,
                  Effect::loads | Effect::stores | Effect::side_effects | Effect::cache_control | Effect::message) ||
          inst.has(mir::InstFlag::may_raise)) {
        order_memory(inst);
      }
      if (has_masks_) order_by_masks(inst, cost.kind);
    }
    node.cost.issue = static_cast<uint8_t>(std::min(issue, 255U));
  }
  finish();
  return graph_;
}

void GraphBuilder::add_edge(NodeId from, uint32_t latency) {
  if (from == node_) return;
  uint32_t& last = last_edges_[from];
  if (last != ~0U && last >= graph_.nodes[node_].first_pred) {
    graph_.pred_edges[last].latency = std::max(graph_.pred_edges[last].latency, latency);
    return;
  }
  last = static_cast<uint32_t>(graph_.pred_edges.size());
  graph_.pred_edges.push_back({from, latency});
  ++graph_.nodes[from].first_succ;
}

void GraphBuilder::cut_values(const Inst& inst) {
  const auto operands = std::span(function_.operands).subspan(inst.first_operand, inst.def_count + inst.use_count);
  visit_at_least_once(operands, [&](const Operand& operand) {
    // The first value starts a run anyway.
    const uint32_t mask = operand.is_value() ? ~0U : 0;
    cuts_[operand.id & mask] = cuts_[(operand.id + operand.count) & mask] = region_number_;
  });
}

/// Starts a run at `first`. It ends at the next cut; if any of it is live after the region, all of it counts as live.
uint32_t GraphBuilder::add_value(mir::Value first, unsigned most, NodeId definer) {
  bool live_out = live_->contains(first);
  int length = 1;
  for (; length < static_cast<int>(most) && cuts_[first + length] != region_number_; ++length)
    live_out = live_out || live_->contains(first + length);
  const auto index = static_cast<uint32_t>(graph_.values.size());
  const Pressure size = live_->size_of(first);
  append(graph_.values, {definer, 0, {size.vector * length, size.scalar * length}, live_out});
  run_lengths_.push_back(static_cast<uint8_t>(length));
  last_readers_.push_back(definer);
  value_numbers_[first] = first_value_number_ + index;
  return index;
}

void GraphBuilder::read_values(const Operand& source, const Cost& cost, bool accumulator) {
  for (mir::Value value = source.id, end = source.id + source.count; value < end;) {
    const uint32_t number = value_numbers_[value];
    const uint32_t index =
        number >= first_value_number_ ? number - first_value_number_ : add_value(value, end - value, no_node);
    value += run_lengths_[index];
    if (last_readers_[index] == node_) continue;
    last_readers_[index] = node_;
    Graph::Value& run = graph_.values[index];
    ++run.readers;
    graph_.read_values.push_back(index);
    if (run.definer != no_node)
      add_edge(run.definer, timing_.latency(graph_.nodes[run.definer].cost, cost, run.size.scalar != 0, accumulator));
  }
}

void GraphBuilder::read_register(uint32_t reg, const Cost& cost, bool accumulator) {
  if (registers_.empty()) registers_.resize(isa::reg::end);
  RegisterState& state = registers_[reg];
  if (state.writer >= first_node_number_) {
    const NodeId writer = state.writer - first_node_number_;
    const unsigned latency = timing_.latency(graph_.nodes[writer].cost, cost, reg < isa::reg::v0, accumulator);
    // m0 is needed one wait state early.
    add_edge(writer, reg == isa::reg::m0 ? std::max(latency, 2U) : latency);
  }
  readers_.push_back({node_, state.last_reader});
  state.last_reader = static_cast<uint32_t>(readers_.size() - 1);
}

void GraphBuilder::write_register(uint32_t reg) {
  if (registers_.empty()) registers_.resize(isa::reg::end);
  RegisterState& state = registers_[reg];
  if (state.writer >= first_node_number_) add_edge(state.writer - first_node_number_, 0);
  for (uint32_t reader = state.last_reader; reader >= first_reader_; reader = readers_[reader].previous)
    add_edge(readers_[reader].node, 0);
  state = {first_node_number_ + node_, 0};
}

void GraphBuilder::add_sources(const Inst& inst, const Cost& cost) {
  const auto sources = function_.uses(inst);
  for (size_t i = 0; i < sources.size(); ++i) {
    const Operand& source = sources[i];
    const bool accumulator = cost.kind == Kind::matrix && i >= 2;
    if (source.is_value()) read_values(source, cost, accumulator);
    if (!source.is_reg()) continue;
    const bool tests_vcc = source.id == isa::reg::vccz;
    for (unsigned j = 0; j < (tests_vcc ? 2 : source.count); ++j)
      read_register((tests_vcc ? isa::reg::vcc : source.id) + j, cost, accumulator);
  }
  const isa::Row& row = isa::row(inst.opcode);
  if (row.has(Effect::reads_m0) || has_any(inst.modifiers.flags, isa::Flag::gds))
    read_register(isa::reg::m0, cost, false);
  for (unsigned i = 0; row.has(Effect::reads_vcc) && i < function_.target.mask_dwords(); ++i)
    read_register(isa::reg::vcc + i, cost, false);
}

void GraphBuilder::add_results(const Inst& inst) {
  for (const Operand& result : function_.defs(inst)) {
    const uint32_t end = result.id + result.count;
    if (result.is_value()) {
      for (mir::Value value = result.id; value < end;) value += run_lengths_[add_value(value, end - value, node_)];
    } else if (result.is_reg() && result.id != isa::reg::null) {
      for (uint32_t reg = result.id; reg < end; ++reg) write_register(reg);
    }
  }
}

void GraphBuilder::order_memory(const Inst& inst) {
  const isa::Row& row = isa::row(inst.opcode);
  earlier_.clear();
  if (inst.pseudo == Pseudo::fence || inst.pseudo == Pseudo::barrier || inst.pseudo == Pseudo::wave_barrier ||
      inst.pseudo == Pseudo::async_mark || inst.pseudo == Pseudo::async_wait) {
    memory_.add_barrier(node_, false, earlier_);
    graph_.nodes[node_].is_barrier = true;
  } else if (inst.pseudo == Pseudo::assembly ||
             row.has(Effect::side_effects | Effect::cache_control | Effect::message) ||
             (inst.access_count == 0 && row.has(Effect::loads | Effect::stores))) {
    memory_.add_barrier(node_, true, earlier_);
  } else if (inst.has(mir::InstFlag::may_raise)) {
    memory_.add_observed(node_, earlier_);
  } else {
    for (const MemoryAccess& access : function_.accesses_of(inst)) memory_.add_access(node_, access, earlier_);
  }
  for (const NodeId earlier : earlier_) add_edge(earlier, 0);
}

/// A sched.barrier holds back every kind that its mask does not name. reg_sequences are no instructions, and pass
/// freely.
void GraphBuilder::order_by_masks(const Inst& inst, Kind kind) {
  const auto follow = [&](unsigned own) {
    if (last_mask_[own] != no_node) add_edge(last_mask_[own], 0);
  };
  if (inst.pseudo == Pseudo::reg_sequence) return;
  if (inst.pseudo != Pseudo::sched_barrier) {
    follow(static_cast<unsigned>(kind));
    return since_mask_[static_cast<unsigned>(kind)].push_back(node_);
  }
  for (unsigned held = 0; held < kind_count; ++held) {
    if (mask_names(function_.uses(inst)[0].id, static_cast<Kind>(held))) continue;
    follow(held);
    for (const NodeId earlier : since_mask_[held]) add_edge(earlier, 0);
    since_mask_[held].clear();
    last_mask_[held] = node_;
  }
}

void GraphBuilder::finish() {
  Graph::Node& last = graph_.nodes.back();
  last.first_pred = static_cast<uint32_t>(graph_.pred_edges.size());
  last.first_read = static_cast<uint32_t>(graph_.read_values.size());
  // Counts become the ends of the lists; filling them backwards leaves their starts.
  uint32_t total = 0;
  for (Graph::Node& node : graph_.nodes) node.first_succ = total += node.first_succ;
  graph_.succ_edges.resize(total);
  for (NodeId id = graph_.size(); id-- > 0;) {
    for (const Edge& edge : graph_.preds(id))
      graph_.succ_edges[--graph_.nodes[edge.node].first_succ] = {id, edge.latency};
  }
  for (const Graph::Value& value : graph_.values) {
    if (value.definer != no_node && (value.readers != 0 || value.live_out))
      graph_.nodes[value.definer].results += value.size;
  }
}

}  // namespace comber::sched

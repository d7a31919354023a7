#include <algorithm>

#include "linearise/masks.h"
#include "linearise/wave_graph.h"

namespace comber::linearise {
namespace {

using mir::BlockId;
using mir::Operand;
using mir::Pseudo;

bool is_undef(const Operand& operand) { return operand.kind == Operand::Kind::undef; }

/// One edge of the lanes' graph, as the wave sees it.
struct Arrival {
  BlockId from;       ///< The lanes' block whose end does the edge's work.
  uint32_t position;  ///< Among the target's predecessors.
  /// If the edge is an absorbed side of `from`'s branch, the operation that picks its lanes; otherwise `move`.
  MaskOp side;
  Operand lanes;  ///< Once computed.
};

/// For each block of the wave, the first later one that has an edge from before it, or none from above at all.
std::vector<BlockId> find_next_entries(const WaveGraph& graph) {
  const auto count = static_cast<BlockId>(graph.blocks.size());
  std::vector<BlockId> next_entries(count);
  std::vector<BlockId> earliest_preds(count);
  for (BlockId block = count; block-- > 0;) {
    earliest_preds[block] = block;
    for (const BlockId pred : graph.blocks[block].preds) earliest_preds[block] = std::min(earliest_preds[block], pred);
    BlockId next = block + 1;
    while (next < count && earliest_preds[next] >= block && earliest_preds[next] < next) next = next_entries[next];
    next_entries[block] = next;
  }
  return next_entries;
}

/// A phi of a block where lanes reconverge is a variable that each edge assigns when the wave passes its source.
class PhiResolver {
 public:
  PhiResolver(mir::Function& function, WaveGraph& graph)
      : function_(function),
        graph_(graph),
        no_lanes_(MaskWriter::all(function, false)),
        all_lanes_(MaskWriter::all(function, true)),
        values_(graph.blocks.size()),
        next_entries_(find_next_entries(graph)) {}

  void run() {
    for (BlockId block = 1; block < graph_.steps.size(); ++block) {
      const Step& step = graph_.steps[block];
      const std::vector<mir::Inst>& phis = function_.blocks[block].insts;
      if (step.entry == Entry::direct) {
        // All active lanes came by the same edge.
        for (mir::Inst phi : phis) {
          phi.pseudo = Pseudo::phi;
          graph_.phis[graph_.places[block].head].push_back(phi);
        }
      } else if (step.collects() || (step.reconverges() && !phis.empty())) {
        list_arrivals(block);
        if (step.collects()) collect_lanes(block);
        for (const mir::Inst& phi : phis) resolve(block, phi);
      }
    }
  }

 private:
  MaskWriter writer_at(BlockId block) {
    const WaveGraph::Place& place = graph_.places[block];
    return {function_, graph_.blocks[place.body].insts, place.terminator.location};
  }

  void list_arrivals(BlockId block) {
    arrivals_.clear();
    const Edges& preds = function_.blocks[block].preds;
    for (uint32_t position = 0; position < preds.size(); ++position) {
      BlockId from = preds[position];
      BlockId side = block;
      if (graph_.steps[from].entry == Entry::absorbed) {
        side = from;
        from = function_.blocks[side].preds[0];
      }
      const Exit exit = graph_.steps[from].exit;
      const MaskOp pick = function_.blocks[from].succs[0] == side ? MaskOp::both : MaskOp::without;
      arrivals_.push_back({from, position, exit == Exit::enter || exit == Exit::scatter ? pick : MaskOp::move, {}});
    }
    std::sort(arrivals_.begin(), arrivals_.end(), [](const Arrival& a, const Arrival& b) {
      return a.from != b.from ? a.from < b.from : a.position < b.position;
    });
  }

  Operand lanes_of(Arrival& arrival) {
    if (!arrival.lanes.is_none()) return arrival.lanes;
    const WaveGraph::Place& place = graph_.places[arrival.from];
    if (arrival.side == MaskOp::move) return arrival.lanes = place.lanes;
    const Operand condition = function_.uses(place.terminator)[0];
    MaskWriter writer = writer_at(arrival.from);
    if (arrival.side == MaskOp::both && writer.is_fresh_comparison(condition)) return arrival.lanes = condition;
    return arrival.lanes = writer.compute(arrival.side, place.lanes, condition);
  }

  /// `source` in the edge's lanes, and zero elsewhere.
  Operand restrict(Operand source, Arrival& arrival) {
    MaskWriter writer = writer_at(arrival.from);
    if (source == all_lanes_) return lanes_of(arrival);
    if (arrival.side == MaskOp::move && writer.is_fresh_comparison(source)) return source;
    return writer.compute(MaskOp::both, source, lanes_of(arrival));
  }

  /// `source` in the edge's lanes, and `old` elsewhere. Lanes that have not arrived hold `background` in `old`.
  Operand merge(Operand old, Operand source, Operand background, Arrival& arrival) {
    if (is_undef(source) || source == background || source == old) return old;
    if (is_undef(old)) return source;
    MaskWriter writer = writer_at(arrival.from);
    if (source == no_lanes_) return writer.compute(MaskOp::without, old, lanes_of(arrival));
    if (background == all_lanes_) {
      const Operand kept = writer.compute(MaskOp::either_not, source, lanes_of(arrival));
      return old == all_lanes_ ? kept : writer.compute(MaskOp::both, old, kept);
    }
    const Operand added = restrict(source, arrival);
    if (old == no_lanes_) return added.is_reg() ? writer.compute(MaskOp::move, added) : added;
    if (background != no_lanes_ && source != all_lanes_) old = writer.compute(MaskOp::without, old, lanes_of(arrival));
    return writer.compute(MaskOp::either, old, added);
  }

  void add_phi(BlockId at, Operand result, Operand initial) {
    const mir::Inst phi = function_.make({.pseudo = Pseudo::phi}, std::span(&result, 1), sources_);
    graph_.phis[at].push_back(phi);
    for (uint32_t i = 0; initial.is_constant() && i < sources_.size(); ++i) {
      if (sources_[i] == initial) initial_uses_.push_back(phi.first_operand + 1 + i);
    }
  }

  /// If several edges pass on the initial constant, sets it once in the block's dominator instead of on each.
  void share_initial_constant(BlockId block, Operand initial) {
    if (initial_uses_.size() > 1) {
      const Operand shared = writer_at(graph_.steps[block].parent).compute(MaskOp::move, initial);
      for (const uint32_t use : initial_uses_) function_.operands[use] = shared;
    }
    initial_uses_.clear();
  }

  /// Follows a variable through the wave's blocks up to the head of `block`, where it is returned. It starts as
  /// `initial`, and `assign(old, arrival)` gives its value after an edge. A phi in the head defines `result`.
  template <typename Assign>
  Operand follow(BlockId block, Operand initial, Operand result, Assign assign) {
    const BlockId first = graph_.places[arrivals_[0].from].body;
    const BlockId last = graph_.places[block].head;
    auto arrival = arrivals_.begin();
    for (BlockId at = first;;) {
      sources_.clear();
      for (const BlockId pred : graph_.blocks[at].preds) {
        // No edge inside an inner loop assigns the variable.
        if (pred < at) sources_.push_back(pred < first ? initial : values_[pred]);
      }
      Operand value = sources_.empty() ? initial : sources_[0];
      if (std::any_of(sources_.begin(), sources_.end(), [&](const Operand& source) { return source != value; })) {
        value = at == last && result.is_value() ? result : function_.new_value(isa::Bank::sgpr, initial.count);
        add_phi(at, value, initial);
      }
      if (at == last) {
        share_initial_constant(block, initial);
        return value;
      }
      for (; arrival != arrivals_.end() && graph_.places[arrival->from].body == at; ++arrival) {
        value = assign(value, *arrival);
      }
      // Nothing happens to the variable in blocks that only this one leads to.
      const BlockId next = arrival != arrivals_.end() ? graph_.places[arrival->from].body : last;
      const BlockId end = std::min(next, next_entries_[at]);
      std::fill(values_.begin() + at, values_.begin() + end, value);
      at = end;
    }
  }

  void collect_lanes(BlockId block) {
    const bool exec_counts = graph_.steps[block].entry == Entry::add;
    graph_.places[block].collected = follow(block, no_lanes_, {}, [&](Operand old, Arrival& arrival) {
      const Step& source = graph_.steps[arrival.from];
      const bool in_exec = exec_counts && source.exit == Exit::jump && source.next == block;
      return in_exec ? old : merge(old, all_lanes_, no_lanes_, arrival);
    });
  }

  /// The constant that most edges give, since those edges then cost nothing.
  [[nodiscard]] Operand choose_background(const mir::Inst& phi) const {
    const std::span<const Operand> sources = function_.uses(phi);
    const auto clear = std::count(sources.begin(), sources.end(), no_lanes_);
    const auto set = std::count(sources.begin(), sources.end(), all_lanes_);
    return clear + set == 0 ? Operand::undef(no_lanes_.count) : clear >= set ? no_lanes_ : all_lanes_;
  }

  /// Lanes leave a divergent loop in different iterations, so a phi at the header keeps the bits of those that have
  /// left.
  Operand carry_out_of_loop(Operand source, BlockId exit) {
    if (!source.is_value()) return source;
    const Operand undef = Operand::undef(no_lanes_.count);
    const Operand carried = function_.new_value(isa::Bank::sgpr, no_lanes_.count);
    const Operand merged = merge(carried, source, undef, arrivals_[0]);
    const BlockId header = graph_.places[graph_.steps[exit].parent + 1].head;
    sources_.clear();
    for (const BlockId pred : graph_.blocks[header].preds) sources_.push_back(pred < header ? undef : merged);
    graph_.phis[header].push_back(function_.make({.pseudo = Pseudo::phi}, std::span(&carried, 1), sources_));
    return merged;
  }

  void resolve(BlockId block, const mir::Inst& phi) {
    const Operand result = function_.defs(phi)[0];
    const auto source_of = [&](const Arrival& arrival) { return function_.uses(phi)[arrival.position]; };
    Operand value;
    if (phi.pseudo == Pseudo::phi) {
      value = follow(block, Operand::undef(result.count), result, [&](Operand old, const Arrival& arrival) {
        return is_undef(source_of(arrival)) ? old : source_of(arrival);
      });
    } else if (graph_.steps[arrivals_[0].from].exit == Exit::narrow) {
      value = carry_out_of_loop(source_of(arrivals_[0]), block);
    } else {
      const Operand background = choose_background(phi);
      value = follow(block, background, result, [&](Operand old, Arrival& arrival) {
        return merge(old, source_of(arrival), background, arrival);
      });
    }
    if (value == result) return;
    graph_.openings[graph_.places[block].head].push_back(
        function_.make({.pseudo = Pseudo::reg_sequence}, {result}, {value}));
  }

  mir::Function& function_;
  WaveGraph& graph_;
  Operand no_lanes_;
  Operand all_lanes_;
  std::vector<Arrival> arrivals_;
  std::vector<Operand> values_;  ///< The variable being followed, at the end of each block of the wave.
  std::vector<BlockId> next_entries_;
  std::vector<Operand> sources_;
  std::vector<uint32_t> initial_uses_;  ///< Into Function::operands.
};

}  // namespace

void resolve_phis(mir::Function& function, WaveGraph& graph) { PhiResolver(function, graph).run(); }

}  // namespace comber::linearise

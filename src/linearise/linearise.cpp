#include "linearise/linearise.h"

#include <algorithm>

#include "isa/opcodes.h"
#include "linearise/branches.h"
#include "linearise/masks.h"
#include "linearise/wave_graph.h"

namespace comber::linearise {
namespace {

using isa::Opcode;
using mir::BlockId;
using mir::no_block;
using mir::Operand;

class Lineariser {
 public:
  explicit Lineariser(mir::Function& function) : function_(function), exec_(MaskWriter::exec(function)) {}

  void run() {
    graph_.steps = plan_route(function_);
    plan_skips(function_, graph_.steps);
    plan_saves(function_, graph_.steps);
    number_blocks();
    for_each_step(&Lineariser::move_instructions);
    for_each_step(&Lineariser::connect);
    resolve_phis(function_, graph_);
    for_each_step(&Lineariser::write_entry);
    for_each_step(&Lineariser::write_exit);
    for (BlockId id = 0; id < graph_.blocks.size(); ++id) {
      mir::Block& block = graph_.blocks[id];
      std::vector<mir::Inst>& opening = graph_.openings[id];
      opening.insert(opening.begin(), graph_.phis[id].begin(), graph_.phis[id].end());
      block.insts.insert(block.insts.begin(), opening.begin(), opening.end());
      write_branches(function_, block, id, branches_[id]);
    }
    function_.blocks = std::move(graph_.blocks);
  }

 private:
  void for_each_step(void (Lineariser::*action)(BlockId)) {
    for (BlockId block = 0; block < graph_.steps.size(); ++block) {
      if (graph_.steps[block].entry != Entry::absorbed) (this->*action)(block);
    }
  }

  [[nodiscard]] BlockId head(BlockId block) const { return graph_.places[block].head; }

  void number_blocks() {
    graph_.places.resize(graph_.steps.size());
    BlockId count = 0;
    for (BlockId block = 0; block < graph_.steps.size(); ++block) {
      const Step& step = graph_.steps[block];
      if (step.entry == Entry::absorbed) continue;
      graph_.places[block].head = count;
      count += step.reconverges() && step.skipped ? 1 : 0;
      graph_.places[block].body = count++;
    }
    graph_.blocks.resize(count);
    graph_.phis.resize(count);
    graph_.openings.resize(count);
    branches_.resize(count);
  }

  void move_instructions(BlockId id) {
    const Step& step = graph_.steps[id];
    WaveGraph::Place& place = graph_.places[id];
    mir::Block& old = function_.blocks[id];
    mir::Block& body = graph_.blocks[place.body];
    body.insts.swap(old.insts);
    const auto first_other = std::find_if_not(body.insts.begin(), body.insts.end(), is_phi);
    old.insts.assign(body.insts.begin(), first_other);
    body.insts.erase(body.insts.begin(), first_other);
    place.terminator = body.insts.back();
    if (step.exit != Exit::finish) body.insts.pop_back();

    for (const BlockId part : {place.head, place.body}) {
      graph_.blocks[part].loop_depth = old.loop_depth;
      graph_.blocks[part].partial = old.partial || !step.sets_exec || step.exit == Exit::enter;
    }
    body.divergent_loop = old.divergent_loop;
    if (old.loop_latch != no_block) body.loop_latch = graph_.places[old.loop_latch].body;

    place.lanes = step.uses_saved_mask() ? graph_.places[step.parent].saved : exec_;
    if (step.saves_mask) {
      place.saved = step.uses_saved_mask() ? place.lanes : function_.new_value(isa::Bank::sgpr, exec_.count);
    }
  }

  [[nodiscard]] Branches branches_from(BlockId id) const {
    const Step& step = graph_.steps[id];
    const Edges& succs = function_.blocks[id].succs;
    switch (step.exit) {
      case Exit::finish: return {};
      case Exit::uniform: return {Opcode::s_cbranch_scc1, head(succs[0]), head(succs[1])};
      case Exit::enter:
        if (!graph_.steps[step.next].skipped) break;
        return {Opcode::s_cbranch_execz, head(graph_.steps[step.next].waiting), head(step.next)};
      case Exit::narrow:
      case Exit::repeat:
        if (step.next > id) break;
        return {Opcode::s_cbranch_execnz, head(step.next), head(id + 1)};
      default: break;
    }
    return {.otherwise = head(step.next)};
  }

  /// Where no lane waits, predecessors keep their order, and so phis keep their sources.
  void connect(BlockId id) {
    const Step& step = graph_.steps[id];
    const WaveGraph::Place& place = graph_.places[id];
    const auto note_edge_if_reconverging = [&](BlockId from, BlockId to) {
      if (to != no_block && reconvergence_heads_[to]) graph_.blocks[to].preds.push_back(from);
    };
    if (reconvergence_heads_.empty()) find_reconvergence_heads();
    if (!step.reconverges()) {
      for (const BlockId pred : function_.blocks[id].preds) {
        graph_.blocks[place.head].preds.push_back(graph_.places[pred].body);
      }
    } else if (step.skipped) {
      branches_[place.head] = {Opcode::s_cbranch_execz, head(step.waiting), place.body};
      graph_.blocks[place.body].preds.push_back(place.head);
      note_edge_if_reconverging(place.head, head(step.waiting));
    }
    Branches& branches = branches_[place.body] = branches_from(id);
    branches.location = place.terminator.location;
    note_edge_if_reconverging(place.body, branches.taken);
    note_edge_if_reconverging(place.body, branches.otherwise);
  }

  void find_reconvergence_heads() {
    reconvergence_heads_.resize(graph_.blocks.size());
    for (BlockId block = 0; block < graph_.steps.size(); ++block) {
      if (graph_.steps[block].reconverges()) reconvergence_heads_[head(block)] = true;
    }
  }

  void write_entry(BlockId id) {
    const Step& step = graph_.steps[id];
    if (!step.reconverges() || !step.sets_exec) return;
    const WaveGraph::Place& place = graph_.places[id];
    const Operand saved = graph_.places[step.parent].saved;
    MaskWriter writer(function_, graph_.openings[place.head], 0);
    switch (step.entry) {
      case Entry::restore: return writer.write(MaskOp::move, exec_, saved);
      case Entry::complement: return writer.write(MaskOp::without, exec_, saved, exec_);
      case Entry::add: return writer.write(MaskOp::either, exec_, exec_, place.collected);
      default: return writer.write(MaskOp::move, exec_, place.collected);
    }
  }

  void write_exit(BlockId id) {
    const Step& step = graph_.steps[id];
    const WaveGraph::Place& place = graph_.places[id];
    MaskWriter writer(function_, graph_.blocks[place.body].insts, place.terminator.location);
    const bool must_save = step.saves_mask && place.saved != place.lanes;
    if (step.exit != Exit::enter && step.exit != Exit::narrow) {
      if (must_save) writer.write(MaskOp::move, place.saved, exec_);
      if (place.terminator.pseudo == mir::Pseudo::branch_mask) writer.compute(MaskOp::both, exec_, condition_of(place));
      return;
    }
    const bool if_set = function_.blocks[id].succs[0] == step.next;
    if (must_save) {
      writer.write(if_set ? MaskOp::enter : MaskOp::enter_not, place.saved, condition_of(place));
    } else {
      writer.write(if_set ? MaskOp::both : MaskOp::without, exec_, place.lanes, condition_of(place));
    }
  }

  [[nodiscard]] Operand condition_of(const WaveGraph::Place& place) const {
    const Operand condition = function_.uses(place.terminator)[0];
    return condition.kind == Operand::Kind::undef ? MaskWriter::all(function_, false) : condition;
  }

  mir::Function& function_;
  Operand exec_;
  WaveGraph graph_;
  WorkVector<Branches> branches_;
  WorkVector<bool> reconvergence_heads_;
};

}  // namespace

void linearise(mir::Function& function) {
  if (function.blocks.size() > 1) Lineariser(function).run();
}

}  // namespace comber::linearise

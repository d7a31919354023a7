#include "sync/waits.h"

#include <algorithm>
#include <utility>

#include "isa/features.h"
#include "sync/block_waits.h"

namespace comber::sync {
namespace {

using isa::Counter;
using isa::Opcode;
using isa::WaitCounts;
using mir::BlockId;
using mir::Inst;
using mir::Operand;

/// Carries what is in flight along the edges, and plans each block again until that settles.
class WaitFlow {
 public:
  explicit WaitFlow(const mir::Function& function)
      : function_(function),
        board_(function.target),
        in_flight_(function, board_),
        planner_(function, board_, in_flight_),
        states_(function.blocks.size()),
        plans_(function.blocks.size()) {}

  std::vector<BlockWaits> run() {
    for (BlockId start = 0; start < states_.size();) {
      BlockId restart = mir::no_block;
      for (BlockId block = start; block < states_.size(); ++block) {
        if (states_[block].dirty) restart = std::min(restart, visit(block));
      }
      start = restart;
    }
    return std::move(plans_);
  }

 private:
  struct BlockState {
    Snapshot header_entry;  ///< Only grows, so that sweeps end.
    Snapshot exit;
    bool visited = false;
    bool dirty = true;
  };

  /// Returns the first earlier block that must be swept again, if any.
  BlockId visit(BlockId block) {
    BlockState& state = states_[block];
    enter(block);
    planner_.plan(block, plans_[block]);
    board_.save(scratch_);
    const bool changed = !state.visited || scratch_ != state.exit;
    state.visited = true;
    state.dirty = false;
    BlockId restart = mir::no_block;
    if (!changed) return restart;
    state.exit = scratch_;
    for (const BlockId succ : function_.blocks[block].succs) {
      if (succ > block) {
        states_[succ].dirty = true;
      } else if (states_[succ].header_entry.join(state.exit)) {
        states_[succ].dirty = true;
        restart = std::min(restart, succ);
      }
    }
    return restart;
  }

  void enter(BlockId block) {
    const Edges& preds = function_.blocks[block].preds;
    if (preds.size() == 1 && preds[0] < block) return board_.restore(states_[preds[0]].exit);
    scratch_.entries.clear();
    scratch_.busy = 0;
    Snapshot& entry = last_pred(function_.blocks[block]) >= block ? states_[block].header_entry : scratch_;
    for (const BlockId pred : preds) entry.join(states_[pred].exit);
    board_.restore(entry);
    if (block == 0 && function_.info().kind == FunctionKind::callable) in_flight_.assume_foreign_stores();
  }

  const mir::Function& function_;
  Scoreboard board_;
  InFlight in_flight_;
  BlockPlanner planner_;
  std::vector<BlockState> states_;
  std::vector<BlockWaits> plans_;
  Snapshot scratch_;
};

/// Replaces a block's requests with the instructions of its planned waits.
class WaitWriter {
 public:
  explicit WaitWriter(mir::Function& function) : function_(function), target_(function.target) {}

  void write(BlockId block, const BlockWaits& plan) {
    if (plan.waits.empty() && !plan.has_requests) return;
    std::vector<Inst>& insts = function_.blocks[block].insts;
    output_.clear();
    output_.reserve(insts.size() + 2 * plan.waits.size());
    auto next = plan.waits.begin();
    for (uint32_t position = 0; position < insts.size(); ++position) {
      if (next != plan.waits.end() && next->position == position) emit_before(insts[position], *next++);
      if (!plan.has_requests || !is_request(function_, insts[position])) output_.push_back(insts[position]);
    }
    if (next != plan.waits.end()) emit(*next, 0);
    insts.swap(output_);
  }

 private:
  [[nodiscard]] Opcode opcode_for(Counter counter, const WaitCounts& counts) const {
    if (target_.has(isa::Feature::split_counters) && counts[Counter::lgkm] != WaitCounts::no_wait) {
      if (counter == Counter::vm) return Opcode::s_wait_loadcnt_dscnt;
      if (counter == Counter::vs) return Opcode::s_wait_storecnt_dscnt;
    }
    return isa::wait_opcode(target_, counter);
  }

  /// An interpolation waits for its parameter by itself.
  void emit_before(Inst& inst, PlannedWait planned) {
    if (isa::row(inst.opcode).format == isa::Format::vinterp && !planned.asked_for)
      inst.modifiers.selector =
          std::min(inst.modifiers.selector, std::exchange(planned.counts[Counter::exp], WaitCounts::no_wait));
    emit(planned, inst.location);
  }

  void emit(PlannedWait planned, uint32_t location) {
    for (unsigned i = 0; i < isa::counter_count; ++i) {
      if (planned.counts.counts[i] == WaitCounts::no_wait) continue;
      const Opcode opcode = opcode_for(static_cast<Counter>(i), planned.counts);
      const uint16_t immediate = isa::pack_wait(target_, opcode, planned.counts);
      const std::array sources{Operand::reg(isa::reg::null), Operand::constant(immediate)};
      const Inst inst{.opcode = opcode,
                      .flags = planned.asked_for ? mir::InstFlag::verbatim : mir::InstFlag::none,
                      .location = location};
      output_.push_back(function_.make(inst, {}, std::span(sources).last(isa::row(opcode).use_count)));
      const WaitCounts covered = isa::unpack_wait(target_, opcode, immediate);
      for (unsigned j = i; j < isa::counter_count; ++j) {
        if (covered.counts[j] != WaitCounts::no_wait) planned.counts.counts[j] = WaitCounts::no_wait;
      }
    }
  }

  mir::Function& function_;
  const isa::Target& target_;
  std::vector<Inst> output_;
};

}  // namespace

void insert_waits(mir::Function& function) {
  const std::vector<BlockWaits> plans = WaitFlow(function).run();
  WaitWriter writer(function);
  for (BlockId block = 0; block < plans.size(); ++block) writer.write(block, plans[block]);
}

}  // namespace comber::sync

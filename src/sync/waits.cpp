#include "sync/waits.h"

#include <algorithm>
#include <bitset>
#include <utility>

#include "isa/features.h"
#include "isa/opcodes.h"
#include "mir/effects.h"
#include "sync/drain.h"
#include "sync/scoreboard.h"

namespace comber::sync {
namespace {

using isa::Counter;
using isa::Effect;
using isa::Opcode;
using isa::Unit;
using isa::WaitCounts;
using mir::BlockId;
using mir::Inst;
using mir::Operand;
using mir::Pseudo;

constexpr QueueSet all_queues = (1U << queue_count) - 1;
constexpr QueueSet result_holders = all_queues & ~source_holders;
constexpr QueueSet asynchronous_queues = set_of(Queue::async_load) | set_of(Queue::async_store);
constexpr uint32_t fold_reach = 8;
constexpr MemoryAccess unknown_lds{.space = Space::lds, .flags = AccessFlag::load | AccessFlag::store};
constexpr MemoryAccess unknown_memory{.flags = AccessFlag::load | AccessFlag::store};

/// A wait to put before the instruction at `position`.
struct PlannedWait {
  uint32_t position;
  WaitCounts counts;
  bool asked_for = false;
};

struct BlockState {
  Snapshot header_entry;  ///< Only grows, so that sweeps end.
  Snapshot exit;
  std::vector<PlannedWait> waits;
  bool visited = false;
  bool dirty = true;
  bool has_requests = false;
};

bool is_memory(Unit unit) {
  return unit == Unit::smem || unit == Unit::lds || unit == Unit::vmem || unit == Unit::flat;
}

/// The answer comes back as a scalar load's does, in an SGPR or in scc.
bool asks_barrier(Opcode opcode) {
  return opcode == Opcode::s_get_barrier_state || opcode == Opcode::s_barrier_signal_isfirst;
}

class WaitPlanner {
 public:
  explicit WaitPlanner(mir::Function& function)
      : function_(function),
        target_(function.target),
        board_(function.target),
        states_(function.blocks.size()),
        store_queue_(target_.has(isa::Feature::store_counter) ? Queue::vector_store : Queue::vector_load),
        split_counters_(target_.has(isa::Feature::split_counters)),
        replays_(target_.supports(Opcode::s_wait_xcnt) && target_.xnack != isa::Setting::off) {
    for (const mir::Block& block : function.blocks) scan_budget_ += 3 * static_cast<int64_t>(block.insts.size());
  }

  void run() {
    for (BlockId start = 0; start < states_.size();) {
      BlockId restart = mir::no_block;
      for (BlockId block = start; block < states_.size(); ++block) {
        if (states_[block].dirty) restart = std::min(restart, visit(block));
      }
      start = restart;
    }
    for (BlockId block = 0; block < states_.size(); ++block) rewrite(block);
  }

 private:
  /// Returns the first earlier block that must be swept again, if any.
  BlockId visit(BlockId block) {
    BlockState& state = states_[block];
    enter(block);
    plan(block);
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
    const std::vector<BlockId>& preds = function_.blocks[block].preds;
    if (preds.size() == 1 && preds[0] < block) return board_.restore(states_[preds[0]].exit);
    scratch_.entries.clear();
    scratch_.busy = 0;
    Snapshot& entry = last_pred(block) >= block ? states_[block].header_entry : scratch_;
    for (const BlockId pred : preds) entry.join(states_[pred].exit);
    board_.restore(entry);
    if (block == 0 && function_.info().kind == FunctionKind::callable) assume_foreign_stores();
  }

  [[nodiscard]] BlockId last_pred(BlockId block) const {
    const std::vector<BlockId>& preds = function_.blocks[block].preds;
    return preds.empty() ? 0 : *std::max_element(preds.begin(), preds.end());
  }

  /// What a caller or a callee may have left in flight.
  void assume_foreign_stores() {
    for (const Queue queue : {store_queue_, Queue::loose_vector}) {
      board_.issue(queue);
      board_.hold_registers(queue, Scoreboard::shared_memory, 1);
    }
    board_.issue(Queue::loose_lds);
    board_.hold_registers(Queue::loose_lds, Scoreboard::lds_contents, 1);
  }

  void plan(BlockId block) {
    state_ = &states_[block];
    state_->waits.clear();
    fold_end_ = 0;
    wait_is_open_ = false;
    const std::vector<Inst>& insts = function_.blocks[block].insts;
    auto end = static_cast<uint32_t>(insts.size());
    while (end > 0 && mir::is_terminator(insts[end - 1])) --end;
    for (position_ = 0; position_ < end; ++position_) step(insts[position_]);
    wait_before_loop(block);
    for (; position_ < insts.size(); ++position_) step(insts[position_]);
  }

  void wait(WaitCounts counts, bool asked_for = false) {
    if (counts == WaitCounts{}) return;
    if (!asked_for) board_.simplify(counts);
    board_.apply(counts);
    if (!wait_is_open_) {
      state_->waits.push_back({position_});
      fold_end_ = position_ + fold_reach;
      lds_since_wait_ = 0;
    }
    wait_is_open_ = true;
    PlannedWait& planned = state_->waits.back();
    planned.asked_for = planned.asked_for || asked_for;
    for (unsigned i = 0; i < isa::counter_count; ++i)
      planned.counts.counts[i] = std::min(planned.counts.counts[i], counts.counts[i]);
  }

  /// LDS results arrive close together, so a wait just above may as well cover this one. That delays a few instructions
  /// at most, and saves one.
  bool fold_into_last_wait(WaitCounts counts) {
    constexpr QueueSet others = set_of(Queue::gds) | set_of(Queue::scalar) | set_of(Queue::loose_lds);
    const uint8_t count = std::exchange(counts[Counter::lgkm], WaitCounts::no_wait);
    if (count == WaitCounts::no_wait || position_ >= fold_end_ || wait_is_open_ || count < lds_since_wait_ ||
        counts != WaitCounts{} || (board_.busy() & others) != 0) {
      return false;
    }
    uint8_t& earlier = state_->waits.back().counts[Counter::lgkm];
    if (earlier == WaitCounts::no_wait) return false;
    earlier = std::min<uint8_t>(earlier, count - lds_since_wait_);
    board_.finish(Queue::lds, count);
    return true;
  }

  /// A wait or a drain, which the plan replaces.
  [[nodiscard]] bool is_request(const Inst& inst) const {
    if (inst.pseudo != Pseudo::none) return inst.pseudo == Pseudo::fence && inst.use_count == 1;
    if (isa::row(inst.opcode).unit != Unit::control || inst.use_count == 0 || !isa::is_counter_wait(inst.opcode))
      return false;
    return inst.use_count == 1 || function_.uses(inst)[0].id == isa::reg::null;
  }

  void step(const Inst& inst) {
    if (is_request(inst)) {
      state_->has_requests = true;
      const uint32_t immediate = function_.uses(inst).back().id;
      if (inst.pseudo == Pseudo::fence) return wait(drain_counts(static_cast<Drain>(immediate)));
      return wait(isa::unpack_wait(target_, inst.opcode, static_cast<uint16_t>(immediate)), true);
    }
    if (inst.pseudo == Pseudo::call || inst.opcode == Opcode::s_swappc_b64) {
      leave_function();
      return assume_foreign_stores();
    }
    if (inst.pseudo == Pseudo::ret || inst.opcode == Opcode::s_setpc_b64) {
      if (function_.info().kind != FunctionKind::kernel) leave_function();
    }
    if (inst.pseudo != Pseudo::none && mir::unit_of(function_, inst) == Unit::none) return;
    const isa::Row& row = isa::row(inst.opcode);
    const bool memory = is_memory(row.unit);
    if (board_.busy() != 0) {
      WaitCounts counts;
      need_operands(inst, row, counts);
      if (inst.form == isa::Form::dual_x) need_operands((&inst)[1], isa::row((&inst)[1].opcode), counts);
      if (memory) need_memory(inst, row, counts);
      if (!fold_into_last_wait(counts)) wait(counts);
    }
    wait_is_open_ = false;
    if (row.unit == Unit::lds) ++lds_since_wait_;
    if (row.unit != Unit::valu && row.unit != Unit::salu && row.unit != Unit::lds) fold_end_ = 0;
    if (memory || row.has(Effect::message) || asks_barrier(inst.opcode)) issue(inst, row);
    if (inst.opcode == Opcode::s_wait_idle) board_.restore({});
  }

  void leave_function() {
    WaitCounts counts;
    for (const uint16_t place : board_.places()) {
      if (place < isa::reg::end) board_.need_registers(place, 1, all_queues, counts);
    }
    for (const auto& held : board_.held_memory()) board_.need(held.queue, held.ticket, counts);
    wait(counts);
    wait_is_open_ = false;
    fold_end_ = 0;
  }

  [[nodiscard]] WaitCounts drain_counts(Drain kinds) const {
    QueueSet vector_queues = 0;
    if (has_any(kinds, Drain::loads)) vector_queues |= set_of(Queue::vector_load) | set_of(Queue::loose_vector);
    if (has_any(kinds, Drain::stores))
      vector_queues |= set_of(store_queue_) | (store_queue_ == Queue::vector_load ? set_of(Queue::loose_vector) : 0);
    QueueSet queues = 0;
    if (has_any(kinds, Drain::lds)) queues |= set_of(Queue::lds) | set_of(Queue::gds) | set_of(Queue::loose_lds);
    if (has_any(kinds, Drain::translations)) queues |= set_of(Queue::vector_translation);
    WaitCounts counts;
    board_.need_idle(queues, counts);
    board_.need_registers(Scoreboard::shared_memory, 1, vector_queues, counts);
    // Stores to different addresses may finish in any order.
    if (counts[Counter::vs] != WaitCounts::no_wait) counts[Counter::vs] = 0;
    if (has_any(kinds, Drain::lds_writes)) board_.need_registers(Scoreboard::lds_contents, 1, all_queues, counts);
    if (!has_any(kinds, Drain::transfers)) return counts;
    for (const auto& held : board_.held_memory()) {
      if ((set_of(held.queue) & asynchronous_queues) == 0) board_.need(held.queue, held.ticket, counts);
    }
    return counts;
  }

  void need_operands(const Inst& inst, const isa::Row& row, WaitCounts& counts) const {
    QueueSet before_write = all_queues;
    if (row.unit == Unit::vmem || row.unit == Unit::flat) before_write &= ~set_of(Queue::vector_translation);
    // Before gfx12, vector loads also write their registers in order.
    if (row.unit == Unit::vmem && !split_counters_) before_write &= ~set_of(Queue::vector_load);
    for (const Operand& result : function_.defs(inst)) {
      if (result.is_reg()) board_.need_registers(result.id, result.count, before_write, counts);
    }
    for (const Operand& source : function_.uses(inst)) {
      if (source.is_reg())
        board_.need_registers(source.id == isa::reg::vccz ? isa::reg::vcc : source.id, source.count, result_holders,
                              counts);
    }
    if (!row.has(Effect::reads_vcc | Effect::reads_scc | Effect::writes_exec | Effect::indexes_registers)) return;
    if (row.has(Effect::reads_scc)) board_.need_registers(isa::reg::scc, 1, result_holders, counts);
    if (row.has(Effect::reads_vcc)) board_.need_registers(isa::reg::vcc, target_.mask_dwords(), result_holders, counts);
    if (row.has(Effect::writes_exec)) board_.need_registers(isa::reg::exec, 1, all_queues, counts);
    if (row.has(Effect::indexes_registers)) board_.need_registers(0, isa::reg::end, all_queues, counts);
  }

  [[nodiscard]] const MemoryAccess& access_at(uint32_t index) const {
    if (index < Scoreboard::any_lds) return function_.accesses[index];
    return index == Scoreboard::any_lds ? unknown_lds : unknown_memory;
  }

  void need_memory(const Inst& inst, const isa::Row& row, WaitCounts& counts) const {
    if (row.has(Effect::from_lds)) board_.need_registers(Scoreboard::lds_contents, 1, all_queues, counts);
    if (board_.held_memory().empty() || !row.has(Effect::loads | Effect::stores | Effect::to_lds)) return;
    const auto accesses = inst.access_count != 0 ? function_.accesses_of(inst)
                                                 : std::span(row.unit == Unit::lds ? &unknown_lds : &unknown_memory, 1);
    const bool is_transfer = row.has(Effect::to_lds | Effect::from_lds);
    for (const auto& held : board_.held_memory()) {
      // Transfers of one queue are ordered among themselves.
      if (is_transfer && held.queue == queue_of(inst, row)) continue;
      const MemoryAccess& earlier = access_at(held.access);
      const auto conflicts = [&](const MemoryAccess& later) {
        if (inst.access_count == 0 && earlier.space == Space::lds && row.unit != Unit::lds && row.unit != Unit::flat &&
            !is_transfer)
          return false;
        return (earlier.has(AccessFlag::store) || later.has(AccessFlag::store)) &&
               may_overlap(earlier, later, function_.info().alias_domains);
      };
      if (std::any_of(accesses.begin(), accesses.end(), conflicts)) board_.need(held.queue, held.ticket, counts);
    }
  }

  [[nodiscard]] bool returns_data(const Inst& inst) const {
    return inst.def_count != 0 && function_.defs(inst)[0].is_reg();
  }

  /// For a flat instruction, the queue of its half outside LDS.
  [[nodiscard]] Queue queue_of(const Inst& inst, const isa::Row& row) const {
    if (row.has(Effect::asynchronous)) return row.has(Effect::from_lds) ? Queue::async_store : Queue::async_load;
    if (row.unit == Unit::lds) return has_any(inst.modifiers.flags, isa::Flag::gds) ? Queue::gds : Queue::lds;
    if (row.unit != Unit::vmem && row.unit != Unit::flat) return Queue::scalar;
    if (inst.opcode == Opcode::global_wb || inst.opcode == Opcode::global_wbinv) return Queue::vector_store;
    if (!row.has(Effect::loads | Effect::stores | Effect::to_lds)) return Queue::loose_vector;
    if (row.unit == Unit::flat && store_queue_ == Queue::vector_load) return Queue::loose_vector;
    return returns_data(inst) || row.has(Effect::to_lds) ? Queue::vector_load : store_queue_;
  }

  void hold(Queue queue, std::span<const Operand> operands) {
    board_.issue(queue);
    for (const Operand& operand : operands) {
      if (operand.is_reg() && operand.id != isa::reg::null) board_.hold_registers(queue, operand.id, operand.count);
    }
  }

  /// No fence need wait for a lane's own scratch, or for memory that never changes.
  [[nodiscard]] bool is_unobservable(const Inst& inst) const {
    if (inst.access_count != 1) return false;
    const MemoryAccess& access = function_.accesses_of(inst)[0];
    return (access.space == Space::scratch || access.space == Space::constant) && !access.has(AccessFlag::is_volatile);
  }

  void issue(const Inst& inst, const isa::Row& row) {
    const Queue queue = queue_of(inst, row);
    // An invalidation acts before any later load of the wave; only gfx12 counts it.
    const bool uncounted = queue == Queue::loose_vector && row.unit != Unit::flat &&
                           inst.opcode != Opcode::buffer_wbl2 && inst.opcode != Opcode::global_inv;
    // Tensor transfers have a counter of their own, which is left to the program.
    if (uncounted || row.format == isa::Format::other) return;
    hold(queue, function_.defs(inst));
    if (row.has(Effect::writes_scc)) board_.hold_registers(queue, isa::reg::scc, 1);
    if ((row.unit == Unit::vmem || row.unit == Unit::flat) && !is_unobservable(inst))
      board_.hold_registers(queue, Scoreboard::shared_memory, 1);
    Queue lds_queue = queue;
    if (row.unit == Unit::flat) {
      lds_queue = split_counters_ ? Queue::lds : Queue::loose_lds;
      hold(lds_queue, function_.defs(inst));
    }
    if ((row.unit == Unit::lds || row.unit == Unit::flat) && row.has(Effect::stores))
      board_.hold_registers(lds_queue, Scoreboard::lds_contents, 1);
    if (queue == Queue::gds) hold(Queue::gds_source, function_.uses(inst));
    hold_memory(inst, row, queue);
    if (replays_ && row.unit != Unit::lds && row.has(Effect::loads | Effect::stores | Effect::to_lds))
      hold_for_replay(inst, row.unit == Unit::smem);
  }

  void hold_memory(const Inst& inst, const isa::Row& row, Queue queue) {
    const bool is_transfer = row.has(Effect::to_lds | Effect::from_lds);
    if (!is_transfer && row.unit != Unit::smem) return;
    if (is_transfer && inst.access_count == 0) board_.hold_memory(queue, Scoreboard::any_lds);
    for (uint32_t index = inst.first_access; index < inst.first_access + inst.access_count; ++index) {
      const Space space = function_.accesses[index].space;
      // An ordinary transfer reads its source in order with the wave's stores.
      if (space == Space::lds || (space != Space::constant && queue != Queue::vector_load))
        board_.hold_memory(queue, index);
    }
  }

  /// Hardware finishes the translations of one kind before it starts on the other.
  void hold_for_replay(const Inst& inst, bool scalar) {
    board_.finish(scalar ? Queue::vector_translation : Queue::scalar_translation);
    hold(scalar ? Queue::scalar_translation : Queue::vector_translation, function_.uses(inst));
    if (!scalar) board_.hold_registers(Queue::vector_translation, isa::reg::exec, 1);
  }

  /// Waits for the registers that the next loop touches but does not load, so that the loop itself need not.
  void wait_before_loop(BlockId block) {
    const std::vector<BlockId>& succs = function_.blocks[block].succs;
    if (board_.places().empty() || (board_.busy() & result_holders) == 0) return;
    for (const BlockId header : succs) {
      if (header != block + 1 || last_pred(header) < header) continue;
      std::bitset<Scoreboard::first_access> touched;
      std::bitset<Scoreboard::first_access> loaded;
      for (BlockId inside = header, latch = last_pred(header); inside <= latch; ++inside) {
        scan_budget_ -= static_cast<int64_t>(function_.blocks[inside].insts.size()) + 1;
        if (scan_budget_ < 0) return;
        for (const Inst& inst : function_.blocks[inside].insts) {
          mark(function_.uses(inst), touched);
          mark(function_.defs(inst), is_memory(isa::row(inst.opcode).unit) ? loaded : touched);
        }
      }
      WaitCounts counts;
      for (const uint16_t place : board_.places()) {
        if (touched[place] && !loaded[place]) board_.need_registers(place, 1, result_holders, counts);
      }
      wait(counts);
    }
  }

  static void mark(std::span<const Operand> operands, std::bitset<Scoreboard::first_access>& set) {
    for (const Operand& operand : operands) {
      for (unsigned i = 0; operand.is_reg() && i < operand.count; ++i) set[operand.id + i] = true;
    }
  }

  [[nodiscard]] Opcode opcode_for(Counter counter, const WaitCounts& counts) const {
    if (split_counters_ && counts[Counter::lgkm] != WaitCounts::no_wait) {
      if (counter == Counter::vm) return Opcode::s_wait_loadcnt_dscnt;
      if (counter == Counter::vs) return Opcode::s_wait_storecnt_dscnt;
    }
    return isa::wait_opcode(target_, counter);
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

  void rewrite(BlockId block) {
    const BlockState& state = states_[block];
    if (state.waits.empty() && !state.has_requests) return;
    std::vector<Inst>& insts = function_.blocks[block].insts;
    output_.clear();
    output_.reserve(insts.size() + 2 * state.waits.size());
    auto next = state.waits.begin();
    for (uint32_t position = 0; position < insts.size(); ++position) {
      if (next != state.waits.end() && next->position == position) emit(*next++, insts[position].location);
      if (!state.has_requests || !is_request(insts[position])) output_.push_back(insts[position]);
    }
    if (next != state.waits.end()) emit(*next, 0);
    insts.swap(output_);
  }

  mir::Function& function_;
  const isa::Target& target_;
  Scoreboard board_;
  std::vector<BlockState> states_;
  const Queue store_queue_;
  const bool split_counters_;
  const bool replays_;
  int64_t scan_budget_ = 64;  ///< Keeps the scans of nested loops linear.
  Snapshot scratch_;
  std::vector<Inst> output_;
  BlockState* state_ = nullptr;
  uint32_t position_ = 0;
  uint32_t fold_end_ = 0;  ///< The last planned wait may cover instructions before this position.
  uint32_t lds_since_wait_ = 0;
  bool wait_is_open_ = false;  ///< No instruction has come since the last planned wait.
};

}  // namespace

void insert_waits(mir::Function& function) { WaitPlanner(function).run(); }

}  // namespace comber::sync

#include "sync/block_waits.h"

#include <algorithm>
#include <bitset>
#include <utility>

#include "mir/effects.h"

namespace comber::sync {
namespace {

using isa::Counter;
using isa::Opcode;
using isa::Unit;
using isa::WaitCounts;
using mir::BlockId;
using mir::Inst;
using mir::Operand;
using mir::Pseudo;

constexpr uint32_t fold_reach = 8;

void mark(std::span<const Operand> operands, std::bitset<Scoreboard::first_access>& set) {
  for (const Operand& operand : operands) {
    for (unsigned i = 0; operand.is_reg() && i < operand.count; ++i) set[operand.id + i] = true;
  }
}

}  // namespace

BlockId last_pred(const mir::Block& block) { return block.preds.empty() ? 0 : std::ranges::max(block.preds); }

BlockPlanner::BlockPlanner(const mir::Function& function, Scoreboard& board, InFlight& in_flight)
    : function_(function), board_(board), in_flight_(in_flight) {
  for (const mir::Block& block : function.blocks) scan_budget_ += 3 * static_cast<int64_t>(block.insts.size());
}

void BlockPlanner::plan(BlockId block, BlockWaits& result) {
  result_ = &result;
  result_->waits.clear();
  fold_end_ = 0;
  wait_is_open_ = false;
  const std::vector<Inst>& insts = function_.blocks[block].insts;
  auto end = static_cast<uint32_t>(insts.size());
  while (end > 0 && mir::is_terminator(insts[end - 1])) --end;
  position_ = 0;
  if (block == 0 && function_.info().convention != Convention::local) wait_for_caller();
  for (; position_ < end; ++position_) step(insts[position_]);
  wait_before_loop(block);
  for (; position_ < insts.size(); ++position_) step(insts[position_]);
}

void BlockPlanner::wait(WaitCounts counts, bool asked_for) {
  if (counts == WaitCounts{}) return;
  if (!asked_for) board_.simplify(counts);
  board_.apply(counts);
  if (!wait_is_open_) {
    result_->waits.push_back({position_});
    fold_end_ = position_ + fold_reach;
    lds_since_wait_ = 0;
  }
  wait_is_open_ = true;
  PlannedWait& planned = result_->waits.back();
  planned.asked_for = planned.asked_for || asked_for;
  for (unsigned i = 0; i < isa::counter_count; ++i)
    planned.counts.counts[i] = std::min(planned.counts.counts[i], counts.counts[i]);
}

/// LDS results arrive close together, so a wait just above may as well cover this one. That delays a few instructions
/// at most, and saves one.
bool BlockPlanner::fold_into_last_wait(WaitCounts counts) {
  constexpr QueueSet others = set_of(Queue::gds) | set_of(Queue::scalar) | set_of(Queue::loose_lds);
  const uint8_t count = std::exchange(counts[Counter::lgkm], WaitCounts::no_wait);
  if (count == WaitCounts::no_wait || position_ >= fold_end_ || wait_is_open_ || count < lds_since_wait_ ||
      counts != WaitCounts{} || (board_.busy() & others) != 0) {
    return false;
  }
  uint8_t& earlier = result_->waits.back().counts[Counter::lgkm];
  if (earlier == WaitCounts::no_wait) return false;
  earlier = std::min<uint8_t>(earlier, count - lds_since_wait_);
  board_.finish(Queue::lds, count);
  return true;
}

void BlockPlanner::step(const Inst& inst) {
  if (is_request(function_, inst)) {
    result_->has_requests = true;
    const uint32_t immediate = function_.uses(inst).back().id;
    if (inst.pseudo == Pseudo::fence) return wait(in_flight_.drain_counts(static_cast<Drain>(immediate)));
    return wait(isa::unpack_wait(function_.target, inst.opcode, static_cast<uint16_t>(immediate)), true);
  }
  if (inst.opcode == Opcode::s_swappc_b64) {
    leave_function();
    return in_flight_.assume_foreign_stores();
  }
  if (inst.pseudo == Pseudo::ret || inst.opcode == Opcode::s_setpc_b64) {
    if (!function_.info().ends_wave()) leave_function();
  }
  if (inst.pseudo != Pseudo::none && mir::unit_of(function_, inst) == Unit::none) return;
  const isa::Row& row = isa::row(inst.opcode);
  if (board_.busy() != 0) {
    WaitCounts counts;
    in_flight_.need_operands(inst, row, counts);
    if (inst.form == isa::Form::dual_x) in_flight_.need_operands((&inst)[1], isa::row((&inst)[1].opcode), counts);
    if (is_memory(row.unit)) in_flight_.need_memory(inst, row, counts);
    if (!fold_into_last_wait(counts)) wait(counts);
  }
  wait_is_open_ = false;
  if (row.unit == Unit::lds) ++lds_since_wait_;
  if (row.unit != Unit::valu && row.unit != Unit::salu && row.unit != Unit::lds) fold_end_ = 0;
  if (InFlight::is_counted(inst, row)) in_flight_.issue(inst, row);
  if (inst.opcode == Opcode::s_wait_idle) board_.restore({});
}

/// LLVM's callers leave it to the callee to wait for what they have loaded.
void BlockPlanner::wait_for_caller() {
  WaitCounts counts;
  for (const Counter counter : {Counter::vm, Counter::exp, Counter::lgkm, Counter::km, Counter::sample, Counter::bvh}) {
    if (isa::counter_maximum(function_.target, counter) != 0) counts[counter] = 0;
  }
  wait(counts, true);
  fold_end_ = 0;
}

void BlockPlanner::leave_function() {
  wait(in_flight_.counts_to_leave());
  wait_is_open_ = false;
  fold_end_ = 0;
}

/// Waits for the registers that the next loop touches but does not load, so that the loop itself need not.
void BlockPlanner::wait_before_loop(BlockId block) {
  const Edges& succs = function_.blocks[block].succs;
  if (board_.places().empty() || (board_.busy() & result_holders) == 0) return;
  for (const BlockId header : succs) {
    if (header != block + 1 || last_pred(function_.blocks[header]) < header) continue;
    std::bitset<Scoreboard::first_access> touched;
    std::bitset<Scoreboard::first_access> loaded;
    for (BlockId inside = header, latch = last_pred(function_.blocks[header]); inside <= latch; ++inside) {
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

}  // namespace comber::sync

#include "sync/in_flight.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "isa/features.h"
#include "isa/image.h"

namespace comber::sync {
namespace {

using isa::Counter;
using isa::Effect;
using isa::Opcode;
using isa::Unit;
using isa::WaitCounts;
using mir::Inst;
using mir::Operand;

constexpr QueueSet asynchronous_queues = set_of(Queue::async_load) | set_of(Queue::async_store);
constexpr MemoryAccess unknown_lds{.space = Space::lds, .flags = AccessFlag::load | AccessFlag::store};
constexpr MemoryAccess unknown_memory{.flags = AccessFlag::load | AccessFlag::store};
constexpr QueueSet load_queues =
    set_of(Queue::vector_load) | set_of(Queue::sample) | set_of(Queue::ray) | set_of(Queue::loose_vector);

/// Samples and rays count in order with loads, but write their registers when they are ready.
std::vector<bool> written_by_several_paths(const mir::Function& function) {
  const auto has_images = [](const mir::Block& block) {
    return std::ranges::any_of(block.insts, isa::is_image, &Inst::opcode);
  };
  if (!function.target.supports(Opcode::image_load) || std::ranges::none_of(function.blocks, has_images)) return {};
  std::vector<std::optional<isa::TexturePath>> paths(isa::reg::end);
  std::vector<bool> several(isa::reg::end);
  for (const mir::Block& block : function.blocks) {
    for (const Inst& inst : block.insts) {
      const Unit unit = isa::row(inst.opcode).unit;
      if (inst.def_count == 0 || (unit != Unit::vmem && unit != Unit::flat)) continue;
      const isa::TexturePath path = isa::texture_path(function.target, inst.opcode);
      for (const Operand& result : function.defs(inst)) {
        for (unsigned reg = result.id; result.is_reg() && reg < result.id + result.count; ++reg) {
          if (std::exchange(paths[reg], path).value_or(path) != path) several[reg] = true;
        }
      }
    }
  }
  return several;
}

}  // namespace

InFlight::InFlight(const mir::Function& function, Scoreboard& board)
    : function_(function),
      target_(function.target),
      board_(board),
      store_queue_(target_.has(isa::Feature::store_counter) ? Queue::vector_store : Queue::vector_load),
      split_counters_(target_.has(isa::Feature::split_counters)),
      written_by_several_paths_(written_by_several_paths(function)),
      replays_(target_.supports(Opcode::s_wait_xcnt) && target_.may_replay()) {}

void InFlight::assume_foreign_stores() {
  for (const Queue queue : {store_queue_, Queue::loose_vector}) {
    board_.issue(queue);
    board_.hold_registers(queue, Scoreboard::shared_memory, 1);
  }
  board_.issue(Queue::loose_lds);
  board_.hold_registers(Queue::loose_lds, Scoreboard::lds_contents, 1);
}

WaitCounts InFlight::counts_to_leave() const {
  WaitCounts counts;
  for (const uint16_t place : board_.places()) {
    if (place < isa::reg::end) board_.need_registers(place, 1, all_queues, counts);
  }
  for (const auto& held : board_.held_memory()) board_.need(held.queue, held.ticket, counts);
  return counts;
}

WaitCounts InFlight::drain_counts(Drain kinds) const {
  QueueSet vector_queues = 0;
  if (has_any(kinds, Drain::loads)) vector_queues |= load_queues;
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

bool InFlight::writes_in_order(const Inst& load) const {
  if (!target_.has(isa::Feature::loads_write_in_order)) return false;
  if (written_by_several_paths_.empty()) return true;
  return std::ranges::none_of(function_.defs(load), [&](const Operand& result) {
    if (!result.is_reg()) return false;
    const auto first = written_by_several_paths_.begin() + result.id;
    return std::find(first, first + result.count, true) != first + result.count;
  });
}

void InFlight::need_operands(const Inst& inst, const isa::Row& row, WaitCounts& counts) const {
  QueueSet before_write = all_queues;
  if (row.unit == Unit::vmem || row.unit == Unit::flat) before_write &= ~set_of(Queue::vector_translation);
  if (row.unit == Unit::vmem && writes_in_order(inst)) before_write &= ~set_of(Queue::vector_load);
  for (const Operand& result : function_.defs(inst)) {
    if (result.is_reg()) board_.need_registers(result.id, result.count, before_write, counts);
  }
  // A load of half a register names it as a source only to say that it keeps the rest.
  const bool keeps_rest = has_all(row.effects, Effect::tied_result | Effect::loads) && !row.has(Effect::atomic);
  for (const Operand& source : function_.uses(inst).first(inst.use_count - (keeps_rest ? 1 : 0))) {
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

const MemoryAccess& InFlight::access_at(uint32_t index) const {
  if (index < Scoreboard::any_lds) return function_.accesses[index];
  return index == Scoreboard::any_lds ? unknown_lds : unknown_memory;
}

void InFlight::need_memory(const Inst& inst, const isa::Row& row, WaitCounts& counts) const {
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

bool InFlight::returns_data(const Inst& inst) const { return inst.def_count != 0 && function_.defs(inst)[0].is_reg(); }

/// For a flat instruction, the queue of its half outside LDS.
Queue InFlight::queue_of(const Inst& inst, const isa::Row& row) const {
  if (row.has(Effect::asynchronous)) return row.has(Effect::from_lds) ? Queue::async_store : Queue::async_load;
  if (row.unit == Unit::lds) return has_any(inst.modifiers.flags, isa::Flag::gds) ? Queue::gds : Queue::lds;
  if (row.unit != Unit::vmem && row.unit != Unit::flat) return Queue::scalar;
  if (inst.opcode == Opcode::global_wb || inst.opcode == Opcode::global_wbinv) return Queue::vector_store;
  if (!row.has(Effect::loads | Effect::stores | Effect::to_lds)) return Queue::loose_vector;
  if (row.unit == Unit::flat && store_queue_ == Queue::vector_load) return Queue::loose_vector;
  if (row.format == isa::Format::image && split_counters_) {
    const isa::TexturePath path = isa::texture_path(target_, inst.opcode);
    if (path != isa::TexturePath::plain) return path == isa::TexturePath::ray ? Queue::ray : Queue::sample;
  }
  return returns_data(inst) || row.has(Effect::to_lds) ? Queue::vector_load : store_queue_;
}

void InFlight::hold(Queue queue, std::span<const Operand> operands) {
  board_.issue(queue);
  for (const Operand& operand : operands) {
    if (operand.is_reg() && operand.id != isa::reg::null) board_.hold_registers(queue, operand.id, operand.count);
  }
}

/// No fence need wait for a lane's own scratch, for memory that never changes, or for what is left to a mark.
bool InFlight::is_unobservable(const Inst& inst) const {
  if (inst.access_count == 2) return function_.accesses_of(inst)[1].has(AccessFlag::awaited_by_mark);
  if (inst.access_count != 1) return false;
  const MemoryAccess& access = function_.accesses_of(inst)[0];
  return (access.space == Space::scratch || access.space == Space::constant) && !access.has(AccessFlag::is_volatile);
}

void InFlight::issue(const Inst& inst, const isa::Row& row) {
  if (row.unit == Unit::param) return hold(Queue::parameter, function_.defs(inst));
  if (row.unit == Unit::exports) {
    hold(Queue::exports, function_.uses(inst));
    return board_.hold_registers(Queue::exports, isa::reg::exec, 2);
  }
  const Queue queue = queue_of(inst, row);
  // An invalidation acts before any later load of the wave; only gfx12 counts it.
  const bool uncounted = queue == Queue::loose_vector && row.unit != Unit::flat && inst.opcode != Opcode::buffer_wbl2 &&
                         inst.opcode != Opcode::global_inv;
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

void InFlight::hold_memory(const Inst& inst, const isa::Row& row, Queue queue) {
  const bool is_transfer = row.has(Effect::to_lds | Effect::from_lds);
  if (!is_transfer && row.unit != Unit::smem) return;
  if (is_transfer && inst.access_count == 0) board_.hold_memory(queue, Scoreboard::any_lds);
  for (uint32_t index = inst.first_access; index < inst.first_access + inst.access_count; ++index) {
    if (function_.accesses[index].has(AccessFlag::awaited_by_mark)) continue;
    const Space space = function_.accesses[index].space;
    // An ordinary transfer reads its source in order with the wave's stores.
    if (space == Space::lds || (space != Space::constant && queue != Queue::vector_load))
      board_.hold_memory(queue, index);
  }
}

/// Hardware finishes the translations of one kind before it starts on the other.
void InFlight::hold_for_replay(const Inst& inst, bool scalar) {
  board_.finish(scalar ? Queue::vector_translation : Queue::scalar_translation);
  hold(scalar ? Queue::scalar_translation : Queue::vector_translation, function_.uses(inst));
  if (!scalar) board_.hold_registers(Queue::vector_translation, isa::reg::exec, 1);
}

}  // namespace comber::sync

#pragma once

#include <vector>

#include "isa/opcodes.h"
#include "isa/table.h"
#include "isa/wait_counts.h"
#include "mir/function.h"
#include "sync/drain.h"
#include "sync/scoreboard.h"

namespace comber::sync {

inline constexpr QueueSet all_queues = (1U << queue_count) - 1;
inline constexpr QueueSet result_holders = all_queues & ~source_holders;

inline bool is_memory(isa::Unit unit) {
  return unit == isa::Unit::smem || unit == isa::Unit::lds || unit == isa::Unit::vmem || unit == isa::Unit::flat;
}

/// Whether it is a counter wait or a drain, which the planned waits replace.
inline bool is_request(const mir::Function& function, const mir::Inst& inst) {
  if (inst.pseudo != mir::Pseudo::none) return inst.pseudo == mir::Pseudo::fence && inst.use_count == 1;
  if (isa::row(inst.opcode).unit != isa::Unit::control || inst.use_count == 0 || !isa::is_counter_wait(inst.opcode))
    return false;
  return inst.use_count == 1 || function.uses(inst)[0].id == isa::reg::null;
}

/// Classifies instructions for a scoreboard: which queue each enters, what it holds, and what it must wait for.
class InFlight {
 public:
  InFlight(const mir::Function& function, Scoreboard& board);

  /// These lower `counts` to what the instruction's registers, or its memory, need.
  void need_operands(const mir::Inst& inst, const isa::Row& row, isa::WaitCounts& counts) const;
  void need_memory(const mir::Inst& inst, const isa::Row& row, isa::WaitCounts& counts) const;
  [[nodiscard]] isa::WaitCounts drain_counts(Drain kinds) const;
  /// What must have finished before a call or a return.
  [[nodiscard]] isa::WaitCounts counts_to_leave() const;

  static bool is_counted(const mir::Inst& inst, const isa::Row& row) {
    // A barrier's answer comes back as a scalar load's does, in an SGPR or in scc.
    return is_memory(row.unit) || row.unit == isa::Unit::exports || row.unit == isa::Unit::param ||
           row.has(isa::Effect::message) || inst.opcode == isa::Opcode::s_get_barrier_state ||
           inst.opcode == isa::Opcode::s_barrier_signal_isfirst;
  }
  /// For an instruction that is counted.
  void issue(const mir::Inst& inst, const isa::Row& row);
  /// What a caller or a callee may have left in flight.
  void assume_foreign_stores();

 private:
  [[nodiscard]] const MemoryAccess& access_at(uint32_t index) const;
  [[nodiscard]] bool returns_data(const mir::Inst& inst) const;
  [[nodiscard]] bool writes_in_order(const mir::Inst& load) const;
  [[nodiscard]] bool is_unobservable(const mir::Inst& inst) const;
  [[nodiscard]] Queue queue_of(const mir::Inst& inst, const isa::Row& row) const;
  void hold(Queue queue, std::span<const mir::Operand> operands);
  void hold_memory(const mir::Inst& inst, const isa::Row& row, Queue queue);
  void hold_for_replay(const mir::Inst& inst, bool scalar);

  const mir::Function& function_;
  const isa::Target& target_;
  Scoreboard& board_;
  Queue store_queue_;
  bool split_counters_;
  std::vector<bool> written_by_several_paths_;  ///< By register. Empty without images.
  bool replays_;
};

}  // namespace comber::sync

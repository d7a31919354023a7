#include "sync/war_waits.h"

#include <bitset>

#include "isa/wait_counts.h"
#include "mir/effects.h"
#include "mir/hazards/errata.h"
#include "sync/guards.h"

namespace comber::sync {
namespace {

using isa::Dependency;
using isa::Effect;
using isa::Opcode;
using isa::Unit;
using mir::Inst;
using mir::Operand;

using Registers = std::bitset<isa::reg::exec + 2>;
constexpr uint8_t lds_access = 1;
constexpr uint8_t vmem_access = 2;

/// A longer function may get islands of branches from the emitter, anywhere.
constexpr size_t longest_without_islands = 8000;

struct State {
  Registers read_by_vmem;
  Registers read_by_smem;
  bool exec_is_read = false;
  uint8_t last_access = 0;
  uint8_t last_access_before_branch = 0;

  static State anything() {
    return {Registers().set(), Registers().set(), true, lds_access | vmem_access, lds_access | vmem_access};
  }
  bool join(const State& other) {
    const State before = *this;
    read_by_vmem |= other.read_by_vmem;
    read_by_smem |= other.read_by_smem;
    exec_is_read = exec_is_read || other.exec_is_read;
    last_access |= other.last_access;
    last_access_before_branch |= other.last_access_before_branch;
    return *this != before;
  }
  bool operator==(const State&) const = default;
};

Registers scalars_in(std::span<const Operand> operands, bool with_exec) {
  Registers set;
  for (const Operand& operand : operands) {
    for (unsigned i = 0; operand.is_reg() && i < operand.count && operand.id + i < set.size(); ++i)
      set[operand.id + i] = operand.id != isa::reg::null;
  }
  if (with_exec) set[isa::reg::exec] = set[isa::reg::exec + 1] = true;
  return set;
}

class WriteGuard {
 public:
  WriteGuard(const mir::Function& function, State& state, std::vector<Guard>& guards, bool may_branch_anywhere)
      : function_(function), state_(state), guards_(guards), may_branch_anywhere_(may_branch_anywhere) {}

  void step(const Inst& inst, uint32_t position) {
    position_ = position;
    const isa::Row& row = isa::row(inst.opcode);
    const Effect effects = mir::effects_of(function_, inst);
    const Registers written = scalars_in(function_.defs(inst), has_any(effects, Effect::writes_exec));
    Registers read = scalars_in(function_.uses(inst), has_any(effects, Effect::reads_exec));
    if (row.has(Effect::reads_m0) || has_any(inst.modifiers.flags, isa::Flag::gds)) read[isa::reg::m0] = true;
    if (may_branch_anywhere_ || row.has(Effect::jumps)) state_.last_access_before_branch |= state_.last_access;
    if (isa::is_vector_alu(row.unit)) return step_vector(inst, written);

    if (row.unit == Unit::lds || row.unit == Unit::vmem || row.unit == Unit::flat) {
      step_access(row);
      state_.read_by_vmem |= read;
    } else {
      if ((written & state_.read_by_vmem).any()) wait_for(Dependency::vm_vsrc);
      if (row.unit == Unit::smem) state_.read_by_smem |= read;
      if (row.unit == Unit::salu && inst.def_count != 0) state_.read_by_smem.reset();
      if (isa::is_counter_wait(inst.opcode)) step_wait(inst);
    }
    state_.exec_is_read = state_.exec_is_read || read[isa::reg::exec] || read[isa::reg::exec + 1];
    if (leaves_function(inst)) state_ = State::anything();
  }

 private:
  void wait_for(Dependency dependency) {
    // These chips have no hold_cnt, and unused bits are zero.
    const uint16_t no_wait = isa::with_dependency_wait(isa::no_dependency_wait, Dependency::hold_cnt, 0);
    guards_.push_back({position_, Opcode::s_waitcnt_depctr, isa::with_dependency_wait(no_wait, dependency, 0)});
    if (dependency == Dependency::vm_vsrc) state_.read_by_vmem.reset();
  }

  void step_vector(const Inst& inst, const Registers& written) {
    if ((written & state_.read_by_smem).any()) {
      guards_.push_back({position_, Opcode::s_mov_b32, 0});
      state_.read_by_smem.reset();
    }
    if (state_.exec_is_read && (written[isa::reg::exec] || written[isa::reg::exec + 1])) wait_for(Dependency::sa_sdst);
    // To llc, the result of a lane read does not end the hazard.
    if (written.any() && inst.opcode != Opcode::v_readlane_b32 && inst.opcode != Opcode::v_readfirstlane_b32)
      state_.exec_is_read = false;
    state_.read_by_vmem.reset();
  }

  void step_access(const isa::Row& row) {
    const bool is_both = row.unit == Unit::flat || row.has(Effect::to_lds);
    const uint8_t kind = is_both ? lds_access | vmem_access : row.unit == Unit::lds ? lds_access : vmem_access;
    const uint8_t other = is_both ? kind : kind ^ (lds_access | vmem_access);
    if ((state_.last_access_before_branch & other) != 0) guards_.push_back({position_, Opcode::s_waitcnt_vscnt, 0});
    state_.last_access = kind;
    state_.last_access_before_branch = 0;
  }

  void step_wait(const Inst& inst) {
    const auto sources = function_.uses(inst);
    if (sources.empty() || (sources.size() == 2 && sources[0].id != isa::reg::null)) return;
    const isa::WaitCounts counts =
        isa::unpack_wait(function_.target, inst.opcode, static_cast<uint16_t>(sources.back().id));
    if (counts[isa::Counter::lgkm] == 0) state_.read_by_smem.reset();
    if (counts[isa::Counter::vs] == 0) state_.last_access = state_.last_access_before_branch = 0;
  }

  const mir::Function& function_;
  State& state_;
  std::vector<Guard>& guards_;
  const bool may_branch_anywhere_;
  uint32_t position_ = 0;
};

}  // namespace

void guard_writes_after_reads(mir::Function& function) {
  if (!mir::has_erratum(function.target, mir::Erratum::write_after_read)) return;
  size_t length = 0;
  for (const mir::Block& block : function.blocks) length += block.insts.size();
  const State initial = function.info().kind == FunctionKind::callable ? State::anything() : State{};
  guard_all_paths(function, initial, [&](const mir::Block& block, State& state, std::vector<Guard>& guards) {
    WriteGuard guard(function, state, guards, length > longest_without_islands);
    for (uint32_t position = 0; position < block.insts.size(); ++position) {
      if (block.insts[position].pseudo == mir::Pseudo::none) guard.step(block.insts[position], position);
    }
  });
}

}  // namespace comber::sync

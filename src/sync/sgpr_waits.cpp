#include "sync/sgpr_waits.h"

#include <bitset>

#include "isa/opcodes.h"
#include "isa/table.h"
#include "isa/wait_counts.h"
#include "mir/hazards/errata.h"
#include "sync/guards.h"

namespace comber::sync {
namespace {

using isa::Dependency;
using isa::Opcode;
using isa::Unit;
using mir::Inst;
using mir::Operand;

/// Which reads by the vector ALU expose a register.
enum class Exposure : uint8_t { wave64_masks, all_reads };

constexpr unsigned guarded_registers = isa::reg::vcc + 2;
using Registers = std::bitset<guarded_registers>;

Registers run_of(unsigned first, unsigned count) { return Registers((uint64_t{1} << count) - 1) << first; }

struct State {
  Registers exposed;
  Registers scalar_writes;  ///< Unfinished, to exposed registers.
  Registers vector_writes;

  bool join(const State& other) {
    const State before = *this;
    exposed |= other.exposed;
    scalar_writes |= other.scalar_writes;
    vector_writes |= other.vector_writes;
    return *this != before;
  }
  bool operator==(const State&) const = default;
};

class SgprGuard {
 public:
  SgprGuard(const mir::Function& function, Exposure exposure, State& state)
      : function_(function), exposure_(exposure), state_(state) {}

  void plan(std::span<const Inst> insts, std::vector<Guard>& waits) {
    for (uint32_t position = 0; position < insts.size(); ++position) {
      const Inst& inst = insts[position];
      const isa::Row& row = isa::row(inst.opcode);
      const bool leaves = leaves_function(inst);
      const bool vector = isa::is_vector_alu(row.unit);
      const bool scalar = row.unit == Unit::salu || row.unit == Unit::branch;
      if (inst.opcode == Opcode::s_waitcnt_depctr) finish(static_cast<uint16_t>(function_.uses(inst)[0].id));
      // Hardware makes these wait for all scalar results.
      const bool has_descriptor = row.format == isa::Format::mubuf || row.format == isa::Format::image;
      if (exposure_ == Exposure::all_reads && (row.unit == Unit::smem || has_descriptor)) finish(0);
      if ((leaves || vector || scalar) && (state_.scalar_writes | state_.vector_writes).any()) {
        Registers sources = leaves ? Registers().set() : sources_of(inst);
        if (inst.form == isa::Form::dual_x) sources |= sources_of(insts[position + 1]);
        const uint16_t immediate = wait_for(sources, leaves || vector || exposure_ == Exposure::wave64_masks);
        if (immediate != isa::no_dependency_wait) waits.push_back({position, Opcode::s_waitcnt_depctr, immediate});
        finish(immediate);
      }
      if (leaves) {
        state_.exposed.set();
        // To llc, the write of the return address is still unfinished after the call.
        if (exposure_ == Exposure::all_reads) state_.scalar_writes |= scalars_in(function_.defs(inst));
        continue;
      }
      if (vector) expose(inst);
      if (vector || scalar)
        (vector ? state_.vector_writes : state_.scalar_writes) |= scalars_in(function_.defs(inst)) & state_.exposed;
    }
  }

 private:
  static Registers scalars_in(std::span<const Operand> operands) {
    Registers set;
    for (const Operand& operand : operands) {
      if (operand.is_reg() && operand.id < guarded_registers) set |= run_of(operand.id, operand.count);
    }
    return set;
  }

  [[nodiscard]] Registers sources_of(const Inst& inst) const {
    const Registers named = scalars_in(function_.uses(inst));
    return isa::row(inst.opcode).has(isa::Effect::reads_vcc)
               ? named | run_of(isa::reg::vcc, function_.target.mask_dwords())
               : named;
  }

  void expose(const Inst& inst) {
    const isa::Row& row = isa::row(inst.opcode);
    const auto sources = function_.uses(inst);
    for (unsigned i = 0; i < row.use_count; ++i) {
      const bool counts =
          exposure_ == Exposure::all_reads || row.slots[row.def_count + i].type == isa::ValueType::lane_mask;
      if (counts && sources[i].is_reg() && sources[i].id < guarded_registers)
        state_.exposed |= run_of(sources[i].id & ~1U, (sources[i].count + 1) & ~1U);
    }
    if (row.has(isa::Effect::reads_vcc)) state_.exposed |= run_of(isa::reg::vcc, 2);
  }

  void finish(uint16_t immediate) {
    const Registers vcc = run_of(isa::reg::vcc, 2);
    if (isa::dependency_wait(immediate, Dependency::sa_sdst) == 0) state_.scalar_writes.reset();
    if (isa::dependency_wait(immediate, Dependency::va_sdst) == 0) state_.vector_writes &= vcc;
    if (isa::dependency_wait(immediate, Dependency::va_vcc) == 0) state_.vector_writes &= ~vcc;
  }

  [[nodiscard]] uint16_t wait_for(const Registers& sources, bool vector_writes_too) const {
    uint16_t immediate = isa::no_dependency_wait;
    if ((sources & state_.scalar_writes).any())
      immediate = isa::with_dependency_wait(immediate, Dependency::sa_sdst, 0);
    const Registers late = sources & state_.vector_writes;
    if (!vector_writes_too || late.none()) return immediate;
    const Registers vcc = run_of(isa::reg::vcc, 2);
    if ((late & vcc).any()) immediate = isa::with_dependency_wait(immediate, Dependency::va_vcc, 0);
    return (late & ~vcc).any() ? isa::with_dependency_wait(immediate, Dependency::va_sdst, 0) : immediate;
  }

  const mir::Function& function_;
  const Exposure exposure_;
  State& state_;
};

}  // namespace

void guard_sgprs(mir::Function& function) {
  const bool all_reads = mir::has_erratum(function.target, mir::Erratum::sgpr_read);
  if (!all_reads && !(mir::has_erratum(function.target, mir::Erratum::mask_write) && function.target.wave_size == 64))
    return;
  State initial;
  if (function.info().kind == FunctionKind::callable) initial.exposed.set();
  guard_all_paths(function, initial, [&](const mir::Block& block, State& state, std::vector<Guard>& guards) {
    SgprGuard(function, all_reads ? Exposure::all_reads : Exposure::wave64_masks, state).plan(block.insts, guards);
  });
}

}  // namespace comber::sync

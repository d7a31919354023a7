#include "sync/sgpr_waits.h"

#include <array>
#include <bitset>

#include "isa/opcodes.h"
#include "isa/table.h"
#include "isa/wait_counts.h"
#include "mir/function.h"

namespace comber::sync {
namespace {

using isa::Dependency;
using isa::Opcode;
using isa::Unit;
using mir::BlockId;
using mir::Inst;
using mir::Operand;

/// Which reads by the vector ALU expose a register.
enum class Exposure : uint8_t { none, wave64_masks, all_reads };
constexpr std::array<Exposure, isa::chip_count> exposures{Exposure::none,      Exposure::none, Exposure::none,
                                                          Exposure::none,      Exposure::none, Exposure::wave64_masks,
                                                          Exposure::all_reads, Exposure::none};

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
  SgprGuard(mir::Function& function, Exposure exposure)
      : function_(function), exposure_(exposure), entries_(function.blocks.size()) {}

  void run() {
    if (function_.info().kind == FunctionKind::callable) entries_[0].exposed.set();
    std::vector<std::vector<Wait>> waits(entries_.size());
    std::vector<bool> dirty(entries_.size(), true);
    for (bool again = true; again;) {
      again = false;
      for (BlockId block = 0; block < entries_.size(); ++block) {
        if (!dirty[block]) continue;
        dirty[block] = false;
        plan(block, waits[block]);
        for (const BlockId succ : function_.blocks[block].succs) {
          if (!entries_[succ].join(state_)) continue;
          dirty[succ] = true;
          again = again || succ <= block;
        }
      }
    }
    for (BlockId block = 0; block < entries_.size(); ++block) {
      if (!waits[block].empty()) rewrite(function_.blocks[block].insts, waits[block]);
    }
  }

 private:
  struct Wait {
    uint32_t position;
    uint16_t immediate;
  };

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

  void plan(BlockId block, std::vector<Wait>& waits) {
    state_ = entries_[block];
    waits.clear();
    const std::vector<Inst>& insts = function_.blocks[block].insts;
    for (uint32_t position = 0; position < insts.size(); ++position) {
      const Inst& inst = insts[position];
      const isa::Row& row = isa::row(inst.opcode);
      const bool leaves =
          inst.pseudo == mir::Pseudo::call || inst.opcode == Opcode::s_setpc_b64 || inst.opcode == Opcode::s_swappc_b64;
      const bool vector = isa::is_vector_alu(row.unit);
      const bool scalar = row.unit == Unit::salu || row.unit == Unit::branch;
      if (inst.opcode == Opcode::s_waitcnt_depctr) finish(static_cast<uint16_t>(function_.uses(inst)[0].id));
      // Hardware makes these two wait for all scalar results.
      if (exposure_ == Exposure::all_reads && (row.unit == Unit::smem || row.format == isa::Format::mubuf)) finish(0);
      if ((leaves || vector || scalar) && (state_.scalar_writes | state_.vector_writes).any()) {
        Registers sources = leaves ? Registers().set() : sources_of(inst);
        if (inst.form == isa::Form::dual_x) sources |= sources_of(insts[position + 1]);
        const uint16_t immediate = wait_for(sources, leaves || vector || exposure_ == Exposure::wave64_masks);
        if (immediate != isa::no_dependency_wait) waits.push_back({position, immediate});
        finish(immediate);
      }
      if (leaves) state_.exposed.set();
      if (vector) expose(inst);
      if (vector || scalar)
        (vector ? state_.vector_writes : state_.scalar_writes) |= scalars_in(function_.defs(inst)) & state_.exposed;
    }
  }

  void rewrite(std::vector<Inst>& insts, std::span<const Wait> waits) {
    output_.clear();
    auto copied = insts.begin();
    for (const Wait& wait : waits) {
      const auto next = insts.begin() + wait.position;
      output_.insert(output_.end(), copied, next);
      copied = next;
      if (!output_.empty() && output_.back().opcode == Opcode::s_waitcnt_depctr) {
        function_.uses(output_.back())[0].id &= wait.immediate;
      } else {
        output_.push_back(function_.make({.opcode = Opcode::s_waitcnt_depctr, .location = next->location}, {},
                                         {Operand::constant(wait.immediate)}));
      }
    }
    output_.insert(output_.end(), copied, insts.end());
    insts.swap(output_);
  }

  mir::Function& function_;
  const Exposure exposure_;
  std::vector<State> entries_;
  State state_;
  std::vector<Inst> output_;
};

}  // namespace

void guard_sgprs(mir::Function& function) {
  const Exposure exposure = exposures[static_cast<unsigned>(function.target.chip())];
  if (exposure == Exposure::all_reads || (exposure == Exposure::wave64_masks && function.target.wave_size == 64))
    SgprGuard(function, exposure).run();
}

}  // namespace comber::sync

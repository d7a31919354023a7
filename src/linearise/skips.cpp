#include <algorithm>

#include "isa/opcodes.h"
#include "linearise/plan.h"
#include "mir/effects.h"
#include "mir/hazards/errata.h"
#include "support/error.h"

namespace comber::linearise {
namespace {

using isa::Effect;
using isa::Unit;
using mir::BlockId;
using mir::Pseudo;

/// The cost of running with no lane, in issue slots, above which a branch is cheaper.
constexpr unsigned most_without_skip = 12;
constexpr unsigned must_skip = most_without_skip + 1;
constexpr unsigned slow_cost = 4;
/// Only a nearly bare load from memory goes without a skip, so that the waits after it can count on it.
constexpr unsigned load_cost = 10;

bool is_full_multiplication(isa::Opcode opcode) {
  using enum isa::Opcode;
  return opcode == v_mul_lo_u32 || opcode == v_mul_hi_u32 || opcode == v_mul_hi_i32 || opcode == v_mad_u64_u32 ||
         opcode == v_mad_i64_i32;
}

unsigned cost_without_lanes(const mir::Function& function, const mir::Inst& inst) {
  switch (inst.pseudo) {
    case Pseudo::none: break;
    case Pseudo::phi:
    case Pseudo::lane_phi:
    case Pseudo::jump:
    case Pseudo::wave_barrier:
    case Pseudo::sched_barrier:
    case Pseudo::sched_group_barrier:
    case Pseudo::iglp_opt: return 0;
    case Pseudo::reg_sequence: {
      const mir::Operand& result = function.defs(inst)[0];
      return result.is_reg() && result.id == mir::abi::stack_pointer ? must_skip : 1;
    }
    case Pseudo::branch_lanes:
    case Pseudo::symbol_address: return 2;
    default: return must_skip;
  }
  constexpr Effect needs_lanes = Effect::side_effects | Effect::writes_mode | Effect::writes_exec | Effect::message |
                                 Effect::cache_control | Effect::cross_lane | Effect::ignores_exec | Effect::jumps |
                                 Effect::ends_flow | Effect::indexes_registers;
  if (has_any(mir::effects_of(function, inst), needs_lanes) || has_any(inst.modifiers.flags, isa::Flag::gds)) {
    return must_skip;
  }
  const bool is_perm_pk16 = inst.opcode == isa::Opcode::v_perm_pk16_b4_u4 ||
                            inst.opcode == isa::Opcode::v_perm_pk16_b6_u4 ||
                            inst.opcode == isa::Opcode::v_perm_pk16_b8_u4;
  if (is_perm_pk16 && mir::has_erratum(function.target, mir::Erratum::perm_pk16)) return must_skip;
  switch (isa::row(inst.opcode).unit) {
    case Unit::salu: return 1;
    case Unit::valu: return is_full_multiplication(inst.opcode) ? slow_cost : 1;
    case Unit::trans:
    case Unit::lds:
    case Unit::vmem:
    case Unit::flat: {
      // The memory model surrounds these with waits and cache operations.
      const std::span<const MemoryAccess> accesses = function.accesses_of(inst);
      const bool ordered =
          !accesses.empty() && (accesses[0].ordering > Ordering::monotonic || accesses[0].has(AccessFlag::is_volatile));
      const Unit unit = isa::row(inst.opcode).unit;
      const bool is_load = (unit == Unit::vmem || unit == Unit::flat) && !function.defs(inst).empty() &&
                           !function.defs(inst)[0].is_none();
      return ordered ? must_skip : is_load ? load_cost : slow_cost;
    }
    default: return must_skip;
  }
}

/// Whether the block reads what it loads from memory: even with no lane, the wait lasts until earlier loads are done.
bool waits_for_memory(const mir::Function& function, const mir::Block& block) {
  const mir::Operand* loaded = nullptr;
  for (const mir::Inst& inst : block.insts) {
    if (inst.pseudo != Pseudo::none) continue;
    for (const mir::Operand& source : function.uses(inst)) {
      if (loaded != nullptr && source.kind == loaded->kind && source.id - loaded->id < loaded->count) return true;
    }
    const Unit unit = isa::row(inst.opcode).unit;
    if ((unit == Unit::vmem || unit == Unit::flat) && !function.defs(inst).empty()) loaded = function.defs(inst).data();
  }
  return false;
}

/// Whether a scalar phi tells the edges apart, so that an edge taken with no lane would spoil it.
bool has_scalar_choice(const mir::Function& function, const mir::Block& block) {
  for (const mir::Inst& phi : block.insts) {
    if (!is_phi(phi)) break;
    if (phi.pseudo == Pseudo::lane_phi) continue;
    const mir::Operand* seen = nullptr;
    for (const mir::Operand& source : function.uses(phi)) {
      if (source.kind == mir::Operand::Kind::undef) continue;
      if (seen != nullptr && *seen != source) return true;
      seen = &source;
    }
  }
  return false;
}

}  // namespace

void plan_skips(const mir::Function& function, std::vector<Step>& steps) {
  // Per block, the cost of its subtree. A child that is skipped adds only its branch.
  std::vector<unsigned> costs(steps.size());
  for (auto id = static_cast<BlockId>(steps.size() - 1); id > 0; --id) {
    Step& step = steps[id];
    const mir::Block& block = function.blocks[id];
    if (step.entry == Entry::absorbed) continue;
    // A join where no lanes wait, such as a loop's header, expects some lane to be on. So does one whose scalar phis
    // tell its edges apart. Their predecessors are skipped when no lane is.
    if (step.reconverges() ? has_scalar_choice(function, block) : block.preds.size() > 1) {
      for (const BlockId pred : block.preds) costs[pred] = must_skip;
    }
    unsigned cost = costs[id];
    for (size_t i = 0; i < block.insts.size() && cost < must_skip; ++i) {
      cost += cost_without_lanes(function, block.insts[i]);
    }
    if (cost < must_skip && waits_for_memory(function, block)) cost = must_skip;
    step.skipped = step.may_be_empty && cost >= must_skip;
    COMBER_ASSERT(!step.skipped || step.waiting != mir::no_block);
    costs[step.parent] = std::min(must_skip, costs[step.parent] + (step.skipped ? 1 : cost));
  }
}

}  // namespace comber::linearise

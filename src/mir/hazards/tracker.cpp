#include "mir/hazards/tracker.h"

#include <algorithm>

#include "isa/features.h"
#include "isa/opcodes.h"
#include "isa/table.h"
#include "isa/wait_counts.h"
#include "mir/effects.h"
#include "mir/hazards/errata.h"
#include "mir/hazards/rules.h"
#include "program/hardware_field.h"
#include "support/short_lists.h"

namespace comber::mir {

/// One column of the rules, by cause.
struct ChipHazards {
  struct Rule {
    Trait then;
    Meeting where;
    Remedy remedy;
    uint8_t distance;
  };
  struct ByCause {
    Trait then = Trait::none;
    Trait then_without_operand = Trait::none;  ///< Those that may be affected although no operand overlaps.
    uint8_t longest = 0;                       ///< Of the fixed distances.
    uint8_t longest_by_passes = 0;
    Remedy remedy = Remedy::nops;
    uint8_t count = 0;
    std::array<Rule, 8> rules{};
  };
  std::array<ByCause, cause_count> causes{};
  bool waits_for_valu = false;  ///< Some rule has that remedy.
};

namespace {

using isa::Arithmetic;
using isa::Effect;
using isa::Form;
using isa::Opcode;
using isa::Unit;
using Event = HazardTracker::Event;

constexpr bool counts_passes(unsigned distance) { return distance > passes / 2; }

constexpr unsigned distance_after(unsigned distance, unsigned own_passes) {
  return counts_passes(distance) ? std::max<unsigned>(distance + own_passes, passes) - passes : distance;
}

constexpr std::array<ChipHazards, isa::chip_count> columns = [] {
  std::array<ChipHazards, isa::chip_count> chips{};
  for (unsigned chip = 0; chip < isa::chip_count; ++chip) {
    for (const HazardRule& rule : hazard_table::rules) {
      const uint8_t distance = rule.distance[static_cast<isa::Chip>(chip)];
      if (distance == 0) continue;
      ChipHazards::ByCause& cause = chips[chip].causes[static_cast<unsigned>(rule.first)];
      cause.rules.at(cause.count++) = {rule.then, rule.where, rule.remedy, distance};
      cause.then |= rule.then;
      if (rule.where == Meeting::always || rule.where == Meeting::vcc || rule.where == Meeting::hardware_register)
        cause.then_without_operand |= rule.then;
      cause.remedy = rule.remedy;
      chips[chip].waits_for_valu |= rule.remedy == Remedy::wait_for_valu;
      uint8_t& longest = counts_passes(distance) ? cause.longest_by_passes : cause.longest;
      longest = std::max(longest, distance);
    }
  }
  return chips;
}();

constexpr Trait vector_alu = Trait::valu | Trait::mfma | Trait::wmma;

Trait matrix_traits(Opcode opcode) {
  switch (isa::row(opcode).arithmetic) {
    case Arithmetic::dgemm: return Trait::dgemm;
    case Arithmetic::sgemm: return Trait::sgemm;
    case Arithmetic::wmma:
    case Arithmetic::slow_wmma: return Trait::wmma;
    default: return Trait::xdl;
  }
}

Trait opcode_traits(Opcode opcode) {
  using enum Opcode;
  if (isa::row(opcode).arithmetic == Arithmetic::dot) return Trait::dot;
  switch (opcode) {
    case v_readlane_b32:
    case v_readfirstlane_b32: return Trait::reads_lane;
    case v_writelane_b32: return Trait::writes_lane;
    case v_permlane16_b32:
    case v_permlanex16_b32:
    case v_permlane64_b32:
    case v_permlane_bcast_b32:
    case v_permlane_down_b32:
    case v_permlane_up_b32:
    case v_permlane_xor_b32:
    case v_permlane_idx_gen_b32:
    case v_permlane16_var_b32:
    case v_permlanex16_var_b32: return Trait::permutes_lanes;
    case v_permlane16_swap_b32:
    case v_permlane32_swap_b32: return Trait::swaps_lanes;
    case v_div_fmas_f32:
    case v_div_fmas_f64: return Trait::div_fmas;
    case v_fma_f64:
    case v_fmac_f64: return Trait::fma_f64;
    case v_accvgpr_write_b32: return Trait::writes_agpr;
    case s_getreg_b32: return Trait::gets_register;
    case s_setreg_b32:
    case s_setreg_imm32_b32: return Trait::sets_register;
    case s_denorm_mode: return Trait::sets_denormals;
    case s_rfe_b64:
    case s_rfe_restore_b64: return Trait::returns_from_trap;
    default: return Trait::none;
  }
}

bool overlaps(const Event& event, const Operand& operand) {
  return operand.is_reg() && operand.id < event.end && event.first < operand.id + operand.count;
}

bool overlaps(const Event& event, std::span<const Operand> operands) {
  for (const Operand& operand : operands) {
    if (overlaps(event, operand)) return true;
  }
  return false;
}

/// The source that a matrix or dot product adds to.
unsigned accumulator_of(const Inst& inst) {
  const isa::Row& row = isa::row(inst.opcode);
  return row.has(Effect::tied_result) ? row.use_count - 1U : 2;
}

bool overlaps_factor(const Event& event, const Inst& inst, std::span<const Operand> sources) {
  const unsigned accumulator = accumulator_of(inst);
  for (unsigned i = 0; i < sources.size(); ++i) {
    if (i != accumulator && overlaps(event, sources[i])) return true;
  }
  return false;
}

bool is_forwarded_in_halves(const Event& event) {
  return event.cause == Cause::wave64_write || event.cause == Cause::write_before_exec;
}

bool meets(const Function& function, std::span<const Event> events, const Event& event, const Inst& inst, Trait traits,
           Meeting where) {
  const auto sources = function.uses(inst);
  const auto results = function.defs(inst);
  // To llc, DPP reads the old value of its result even where no lane keeps it.
  const auto reads_result_of = [&](const Event& other) {
    return overlaps(other, sources) || (has_any(traits, Trait::dpp) && overlaps(other, results));
  };
  const auto reads = [&] {
    if (reads_result_of(event)) return true;
    if (event.first >= isa::reg::v0) return false;
    return (has_any(traits, Trait::reads_m0) && overlaps(event, Operand::reg(isa::reg::m0))) ||
           (isa::row(inst.opcode).has(Effect::reads_vcc) && overlaps(event, Operand::reg(isa::reg::vcc, 2)));
  };
  switch (where) {
    case Meeting::always: return true;
    case Meeting::source: return reads();
    case Meeting::result: return overlaps(event, results);
    case Meeting::unless_dot_chain:
      if (inst.opcode == event.opcode) return overlaps_factor(event, inst, sources);
      [[fallthrough]];
    case Meeting::source_or_result: return reads() || overlaps(event, results);
    case Meeting::factor: return overlaps_factor(event, inst, sources);
    case Meeting::same_accumulator:
    case Meeting::other_accumulator: {
      const Operand& accumulator = sources[accumulator_of(inst)];
      if (!overlaps(event, accumulator)) return false;
      const bool forwards =
          inst.opcode == event.opcode || (!has_erratum(function.target, Erratum::accumulator_needs_same_opcode) &&
                                          matrix_traits(inst.opcode) == matrix_traits(event.opcode));
      const bool same = accumulator.id == event.first && accumulator.id + accumulator.count == event.end && forwards &&
                        isa::matrix_passes(function.target, inst.opcode, inst.modifiers) == event.passes;
      return same == (where == Meeting::same_accumulator);
    }
    case Meeting::beside_wave64_write:
      return reads_result_of(event) && std::any_of(events.begin(), events.end(), [&](const Event& other) {
               return is_forwarded_in_halves(other) && other.first != event.first && other.age < 5 &&
                      reads_result_of(other);
             });
    case Meeting::lane_select: return sources.size() > 1 && overlaps(event, sources[1]);
    case Meeting::vcc: return overlaps(event, Operand::reg(isa::reg::vcc, 2));
    case Meeting::hardware_register: return HardwareField::decode(sources[0].id).id == event.first;
  }
  return true;
}

void widen(Gap& gap, Remedy remedy, unsigned missing) {
  switch (remedy) {
    case Remedy::nops: gap.wait_states = std::max<uint8_t>(gap.wait_states, missing); break;
    case Remedy::vector_nops: gap.vector_nops = std::max<uint8_t>(gap.vector_nops, missing); break;
    case Remedy::vector_move: gap.vector_move = true; break;
    case Remedy::wait_for_valu: gap.wait_for_valu = true; break;
  }
}

/// Whether the result may be placed in a part of its dword. llc counts packed results too.
bool places_result(const Function& function, const Inst& inst) {
  const isa::Row& row = isa::row(inst.opcode);
  const Operand& result = function.defs(inst)[0];
  if (result.select != isa::Select::dword || has_any(result.mods, isa::OperandMod::op_sel)) return true;
  if (row.format == isa::Format::vop3p) {
    return inst.opcode == Opcode::v_fma_mixhi_f16 || inst.opcode == Opcode::v_fma_mixlo_f16 ||
           has_any(function.uses(inst)[0].mods, isa::OperandMod::op_sel_hi);
  }
  return row.format == isa::Format::vop3 && row.has(Effect::tied_result) && row.arithmetic == Arithmetic::conversion;
}

bool any_set(const std::bitset<isa::reg::end>& set, std::span<const Operand> operands) {
  for (const Operand& operand : operands) {
    for (unsigned i = 0; operand.is_reg() && i < operand.count; ++i) {
      if (set[operand.id + i]) return true;
    }
  }
  return false;
}

void set_all(std::bitset<isa::reg::end>& set, std::span<const Operand> operands) {
  for (const Operand& operand : operands) {
    for (unsigned i = 0; operand.is_reg() && operand.id != isa::reg::null && i < operand.count; ++i)
      set[operand.id + i] = true;
  }
}

}  // namespace

HazardTracker::HazardTracker(const Function& function)
    : function_(function),
      chip_(columns[static_cast<unsigned>(function.target.chip())]),
      replays_(function.target.may_replay()) {}

Trait HazardTracker::traits_of(const Inst& inst) const {
  if (inst.pseudo != Pseudo::none) return Trait::none;
  const isa::Row& row = isa::row(inst.opcode);
  Trait traits = opcode_traits(inst.opcode);
  if (row.has(Effect::reads_m0) || has_any(inst.modifiers.flags, isa::Flag::gds)) traits |= Trait::reads_m0;
  switch (row.unit) {
    case Unit::valu: traits |= Trait::plain; break;
    case Unit::trans: traits |= Trait::trans; break;
    case Unit::matrix: return inst.def_count == 0 ? Trait::plain : matrix_traits(inst.opcode);
    case Unit::vmem:
    case Unit::flat: return traits | Trait::vmem;
    case Unit::lds: return traits | Trait::lds;
    case Unit::smem: return traits | Trait::smem;
    default: return traits;
  }
  if (inst.form >= Form::dpp && inst.form <= Form::e64_dpp8) traits |= Trait::dpp;
  if (!inst.has(InstFlag::verbatim)) return traits;
  for (const Operand& source : function_.uses(inst)) {
    if (source.is_reg() && (source.id == isa::reg::vccz || source.id == isa::reg::execz))
      traits |= Trait::reads_zero_flag;
  }
  return traits;
}

Gap HazardTracker::gap_before(const Inst& inst, Trait traits) const {
  Gap gap;
  const std::span operands(function_.operands.data() + inst.first_operand, inst.def_count + inst.use_count);
  for (const Event& event : events_) {
    const ChipHazards::ByCause& cause = chip_.causes[static_cast<unsigned>(event.cause)];
    if (!has_any(cause.then, traits)) continue;
    if (!has_any(cause.then_without_operand | Trait::reads_m0, traits) && !overlaps(event, operands)) continue;
    for (const ChipHazards::Rule& rule : std::span(cause.rules).first(cause.count)) {
      if (!has_any(rule.then, traits)) continue;
      const unsigned distance = distance_after(rule.distance, event.passes);
      if (distance > event.age && meets(function_, events_, event, inst, traits, rule.where))
        widen(gap, rule.remedy, distance - event.age);
    }
  }
  // The move is one more write and one more read, which could complete a hazard of forwarding.
  if (gap.vector_move && chip_.waits_for_valu) gap.wait_for_valu = true;
  if (has_any(traits, clause_kind_) && gap.is_empty() && breaks_clause(inst)) gap.wait_states = 1;
  return gap;
}

Gap HazardTracker::gap_before_leaving() const {
  Gap gap;
  for (const Event& event : events_) {
    const Remedy remedy = chip_.causes[static_cast<unsigned>(event.cause)].remedy;
    const unsigned age = event.age + (remedy == Remedy::nops ? 1 : 0);  // The jump is a wait state.
    if (event.lifetime <= age || event.cause == Cause::valu_writes_vector) continue;
    widen(gap, remedy, event.lifetime - age);
  }
  return gap;
}

void HazardTracker::assume_foreign_code() {
  clear();
  add(Cause::valu_writes_vector, {}, isa::reg::v0, isa::reg::end - isa::reg::v0);
  age(1, 0);
}

bool HazardTracker::awaits_second_event() const { return std::ranges::any_of(events_, is_forwarded_in_halves); }

void HazardTracker::clear() {
  events_.clear();
  clause_kind_ = Trait::none;
}

void HazardTracker::age(unsigned wait_states, unsigned valus, bool work) {
  if (wait_states != 0) clause_kind_ = Trait::none;
  for (Event* event = events_.data() + events_.size(); event-- != events_.data();) {
    if (!event->counts_valus) {
      event->age += wait_states;
    } else if (work || chip_.causes[static_cast<unsigned>(event->cause)].remedy != Remedy::vector_move) {
      event->age += valus;
    }
    if (event->age < event->lifetime) continue;
    *event = events_.back();
    events_.pop_back();
  }
}

void HazardTracker::drain_valu() {
  std::erase_if(events_, [&](const Event& event) {
    return chip_.causes[static_cast<unsigned>(event.cause)].remedy == Remedy::wait_for_valu;
  });
}

void HazardTracker::pass(const Gap& gap) {
  if (gap.is_empty()) return;
  if (gap.wait_for_valu) drain_valu();
  age(gap.size(), gap.vector_nops + (gap.vector_move ? 1 : 0), gap.vector_move);
}

void HazardTracker::pass(const Inst& inst, Trait traits) {
  if (inst.form == Form::dual_y || inst.pseudo != Pseudo::none) return;
  if (inst.opcode == Opcode::s_nop) return age((function_.uses(inst)[0].id & 15) + 1, 0);
  if (!events_.empty() && chip_.waits_for_valu) {
    const bool drains =
        has_any(traits, Trait::memory) ||
        (inst.opcode == Opcode::s_waitcnt_depctr &&
         isa::dependency_wait(static_cast<uint16_t>(function_.uses(inst)[0].id), isa::Dependency::va_vdst) == 0);
    if (drains) drain_valu();
    for (Event& event : events_) {
      if (event.cause == Cause::trans_writes && has_any(traits, Trait::trans) && ++event.later_trans == 2)
        event.age = event.lifetime;
      if (event.cause == Cause::wave64_write && !has_any(traits, vector_alu) &&
          has_any(effects_of(function_, inst), Effect::writes_exec)) {
        event.cause = Cause::write_before_exec;
      }
    }
  }
  age(1, has_any(traits, vector_alu) ? 1 : 0, inst.opcode != Opcode::v_nop);
}

void HazardTracker::issue(const Inst& inst, Trait traits) {
  const Trait clause_kind = clause_kind_;
  pass(inst, traits);
  if (inst.pseudo != Pseudo::none) return;
  record(inst, traits);
  if (!replays_ || !has_any(traits, Trait::vmem | Trait::smem)) return;
  clause_kind_ = clause_kind;
  extend_clause(inst, traits);
}

bool HazardTracker::breaks_clause(const Inst& inst) const {
  if (!clause_writes_) return false;
  if (clause_overwrites_ || isa::row(inst.opcode).has(Effect::stores | Effect::to_lds)) return true;
  const auto sources = function_.uses(inst);
  const auto results = function_.defs(inst);
  const auto is_own_source = [&](const Operand& result) {
    return result.is_reg() &&
           overlaps({.first = static_cast<uint16_t>(result.id), .end = static_cast<uint16_t>(result.id + result.count)},
                    sources);
  };
  return any_set(clause_results_, sources) || any_set(clause_sources_, results) ||
         std::any_of(results.begin(), results.end(), is_own_source);
}

void HazardTracker::extend_clause(const Inst& inst, Trait traits) {
  const Trait kind = traits & (Trait::vmem | Trait::smem);
  if (kind != clause_kind_) {
    clause_kind_ = kind;
    clause_writes_ = clause_overwrites_ = false;
    clause_sources_.reset();
    clause_results_.reset();
  }
  const auto results = function_.defs(inst);
  set_all(clause_sources_, function_.uses(inst));
  set_all(clause_results_, results);
  clause_writes_ = clause_writes_ || (!results.empty() && results[0].is_reg());
  clause_overwrites_ = clause_overwrites_ || any_set(clause_sources_, results);
}

bool HazardTracker::is_active(Cause cause) const { return chip_.causes[static_cast<unsigned>(cause)].count != 0; }

inline void HazardTracker::add(Cause cause, const Inst& inst, unsigned first, unsigned count, unsigned passes) {
  const ChipHazards::ByCause& rules = chip_.causes[static_cast<unsigned>(cause)];
  const unsigned lifetime = std::max<unsigned>(rules.longest, distance_after(rules.longest_by_passes, passes));
  if (lifetime == 0) return;
  append(events_, {cause, static_cast<uint8_t>(passes), inst.opcode, static_cast<uint16_t>(first),
                   static_cast<uint16_t>(first + count), static_cast<uint8_t>(lifetime), rules.remedy != Remedy::nops});
}

void HazardTracker::add(Cause cause, const Inst& inst, const Operand& operand, unsigned passes) {
  if (operand.is_reg() && operand.id != isa::reg::null) add(cause, inst, operand.id, operand.count, passes);
}

void HazardTracker::record(const Inst& inst, Trait traits) {
  if (has_any(traits, Trait::valu)) return record_valu(inst, traits);
  if (has_any(traits, vector_alu)) return record_matrix(inst, traits);
  if (!has_any(traits, Trait::memory | Trait::smem)) return record_scalar(inst, traits);
  if (inst.def_count != 0 && !has_any(traits, Trait::smem)) add(Cause::load_writes, inst, function_.defs(inst)[0]);
  const isa::Row& row = isa::row(inst.opcode);
  if (!has_any(traits, Trait::vmem) || !row.has(Effect::stores) || row.has(Effect::to_lds | Effect::from_lds)) return;
  if (row.has(Effect::atomic)) add(Cause::vector_atomic, inst);
  const auto sources = function_.uses(inst);
  const bool is_buffer = row.format == isa::Format::mubuf || row.format == isa::Format::mtbuf;
  const size_t data = is_buffer ? 3 : 2;
  // With a descriptor of 256 bits, an image store has read its data in time.
  if (row.format != isa::Format::image && data < sources.size() && sources[data].count > 2)
    add(is_buffer && sources[2].is_reg() ? Cause::wide_offset_store_reads : Cause::wide_store_reads, inst,
        sources[data]);
}

void HazardTracker::record_valu(const Inst& inst, Trait traits) {
  bool writes_exec = isa::row(inst.opcode).has(Effect::writes_exec);
  for (const Operand& result : function_.defs(inst)) {
    if (!result.is_reg()) continue;
    writes_exec = writes_exec || (result.id & ~1U) == isa::reg::exec;
    if (result.id < isa::reg::v0) {
      add(Cause::valu_writes_sgpr, inst, result);
      continue;
    }
    add(has_any(traits, Trait::dot) && is_active(Cause::dot_writes) ? Cause::dot_writes : Cause::valu_writes_vector,
        inst, result);
    if (is_active(Cause::wave64_write) && function_.target.wave_size == 64) add(Cause::wave64_write, inst, result);
    if (has_any(traits, Trait::trans)) add(Cause::trans_writes, inst, result);
    if (is_active(Cause::partial_write) && !has_any(traits, Trait::dot) && places_result(function_, inst))
      add(Cause::partial_write, inst, result);
    if (!is_active(Cause::agpr_move)) continue;
    if (has_any(traits, Trait::writes_agpr)) add(Cause::agpr_written, inst, result);
    if (has_any(traits, Trait::writes_agpr) || inst.opcode == Opcode::v_accvgpr_read_b32)
      add(Cause::agpr_move, inst, result);
  }
  if (writes_exec) {
    add(Cause::valu_writes_exec, inst);
    add(Cause::valu_writes_sgpr, inst, isa::reg::exec, 2);
  }
  if (!has_any(traits, Trait::trans) || !is_active(Cause::trans_reads)) return;
  for (const Operand& source : function_.uses(inst)) add(Cause::trans_reads, inst, source);
}

void HazardTracker::record_matrix(const Inst& inst, Trait traits) {
  const Operand& result = function_.defs(inst)[0];
  const auto sources = function_.uses(inst);
  const unsigned accumulator = accumulator_of(inst);
  if (traits == Trait::wmma) {
    const bool slow = isa::row(inst.opcode).arithmetic == Arithmetic::slow_wmma;
    add(slow ? Cause::slow_wmma_writes : Cause::wmma_writes, inst, result);
    for (unsigned i = 0; i < sources.size(); ++i) {
      if (i != accumulator || sources[i].id != result.id || sources[i].count != result.count)
        add(slow ? Cause::slow_wmma_reads : Cause::wmma_reads, inst, sources[i]);
    }
    return;
  }
  const unsigned own_passes = isa::matrix_passes(function_.target, inst.opcode, inst.modifiers);
  if (traits == Trait::dgemm)
    return add(result.count == 2 ? Cause::short_dgemm_writes : Cause::dgemm_writes, inst, result, own_passes);
  const bool narrow = traits == Trait::xdl;
  add(!narrow           ? Cause::sgemm_writes
      : own_passes == 2 ? Cause::short_xdl_writes
                        : Cause::xdl_writes,
      inst, result, own_passes);
  if (!narrow && own_passes == 2) add(Cause::short_sgemm_writes, inst, result, own_passes);
  // Writing the result's registers is the longer hazard.
  if (sources[accumulator].id != result.id) {
    add(narrow ? Cause::xdl_reads_accumulator : Cause::sgemm_reads_accumulator, inst, sources[accumulator], own_passes);
  }
}

void HazardTracker::record_scalar(const Inst& inst, Trait traits) {
  if (inst.def_count != 0 && function_.defs(inst)[0].is_reg() && function_.defs(inst)[0].id == isa::reg::m0)
    add(Cause::salu_writes_m0, inst);
  if (inst.opcode == Opcode::s_setprio || inst.opcode == Opcode::s_sethalt) add(Cause::sets_priority, inst);
  if (inst.opcode == Opcode::s_setvskip) add(Cause::sets_vskip, inst);
  if (!has_any(traits, Trait::sets_register)) return;
  constexpr uint32_t vskip_bit = 28;
  const auto field = HardwareField::decode(function_.uses(inst)[0].id);
  add(Cause::sets_hardware_register, inst, field.id, 1);
  if (field.is_mode() && field.holds_bit(vskip_bit)) {
    add(Cause::sets_vskip, inst);
  }
}

bool HazardTracker::join(std::vector<Event>& known, const std::vector<Event>& more) {
  bool grew = false;
  for (const Event& event : more) {
    const auto same = std::find_if(known.begin(), known.end(), [&](const Event& other) {
      return other.cause == event.cause && other.opcode == event.opcode && other.passes == event.passes &&
             other.first == event.first && other.end == event.end;
    });
    if (same == known.end()) {
      known.push_back(event);
      grew = true;
    } else if (event.age < same->age || event.later_trans < same->later_trans) {
      same->age = std::min(same->age, event.age);
      same->later_trans = std::min(same->later_trans, event.later_trans);
      grew = true;
    }
  }
  return grew;
}

}  // namespace comber::mir

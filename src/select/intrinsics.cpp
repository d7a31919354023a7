#include "select/intrinsics.h"

#include "program/hardware_field.h"
#include "select/graphics.h"

namespace comber::select {
namespace {

using ir::Intrinsic;
using mir::Pseudo;

Pseudo marker_of(Intrinsic intrinsic) {
  switch (intrinsic) {
    case Intrinsic::s_barrier: return Pseudo::barrier;
    case Intrinsic::wave_barrier: return Pseudo::wave_barrier;
    case Intrinsic::sched_barrier: return Pseudo::sched_barrier;
    case Intrinsic::sched_group_barrier: return Pseudo::sched_group_barrier;
    case Intrinsic::iglp_opt: return Pseudo::iglp_opt;
    case Intrinsic::asyncmark: return Pseudo::async_mark;
    case Intrinsic::wait_asyncmark: return Pseudo::async_wait;
    default: COMBER_UNREACHABLE("not a marker");
  }
}

void select_marker(Selector& s, Value value) {
  std::array<Operand, 3> sources;
  const unsigned count = s.in[value].arg_count;
  for (unsigned i = 0; i < count; ++i) sources[i] = number(s.immediate(s.arg(value, i)));
  if (intrinsic_of(s, value) == Intrinsic::iglp_opt && sources[0].id > 3)
    fail("llvm.amdgcn.iglp.opt has the strategies 0 to 3, and not {}", sources[0].id);
  s.emit({.pseudo = marker_of(intrinsic_of(s, value))}, {}, std::span(sources.data(), count));
}

void select_lane_count(Selector& s, Value value) {
  const bool is_high = intrinsic_of(s, value) == Intrinsic::mbcnt_hi;
  if (is_high && s.target.wave_size == 32) return s.define(value, s.get(s.arg(value, 1)));
  s.define(value, s.valu(is_high ? Opcode::v_mbcnt_hi_u32_b32 : Opcode::v_mbcnt_lo_u32_b32,
                         {s.get(s.arg(value, 0)), s.get(s.arg(value, 1))}));
}

void select_trap(Selector& s, Value value) {
  // The trap handler's numbers for a fatal trap and for a breakpoint.
  constexpr uint32_t trap_id = 2;
  constexpr uint32_t debug_trap_id = 3;
  s.salu(Opcode::s_trap, {number(intrinsic_of(s, value) == Intrinsic::trap ? trap_id : debug_trap_id)});
}

}  // namespace

void refuse_on_this_chip(const Selector& s, std::string_view what, isa::ChipSet chips) {
  const std::string names = isa::names_of(chips);
  fail("{} is not available on {}; {}", what, s.target.processor->name,
       names.empty() ? "no chip has it" : "chips that have it: " + names);
}

void select_intrinsic(Selector& s, Value value) {
  constexpr uint32_t place_in_cluster_field = HardwareField{28, 21, 4}.encode();  // Of HW_REG_IB_STS2.
  constexpr uint32_t real_time_message = 131;
  const Recipe& recipe = choose_recipe(s, value);
  switch (recipe.sequence) {
    case Sequence::none: return select_instruction_intrinsic(s, value, recipe);
    case Sequence::ballot: return select_ballot(s, value);
    case Sequence::inverse_ballot: return select_inverse_ballot(s, value);
    case Sequence::cross_lane: return select_cross_lane(s, value);
    case Sequence::lane_count: return select_lane_count(s, value);
    case Sequence::same_value: return select_same_value(s, value);
    case Sequence::all_lanes: return s.define(value, Operand::constant(~0U, s.target.mask_dwords()));
    case Sequence::wave_reduction: return select_wave_reduction(s, value, recipe.opcode);
    case Sequence::whole_wave_value: return select_whole_wave_value(s, value);
    case Sequence::wave_shuffle: return select_wave_shuffle(s, value);
    case Sequence::quad_vote: return select_quad_vote(s, value);
    case Sequence::fast_division: return select_fast_division(s, value);
    case Sequence::clamped_rsq: return select_clamped_rsq(s, value);
    case Sequence::wide_product24: return select_wide_product24(s, value, recipe.opcode);
    case Sequence::ordered_count: return select_ordered_count(s, value);
    case Sequence::scalar_buffer_load: return select_scalar_buffer_load(s, value, recipe.opcode);
    case Sequence::formatted_access: return select_formatted_access(s, value, recipe.opcode);
    case Sequence::marker: return select_marker(s, value);
    case Sequence::named_barrier: return select_named_barrier(s, value, recipe.opcode);
    case Sequence::export_ready: s.salu(recipe.opcode, {number(s.target.processor->generation >= 12 ? 2 : 0)}); return;
    case Sequence::trap: return select_trap(s, value);
    case Sequence::set_register: return select_set_register(s, value);
    case Sequence::set_rounding: return select_set_rounding(s, value);
    case Sequence::get_rounding: return select_get_rounding(s, value);
    case Sequence::exiting_wave: return select_exiting_wave(s, value);
    case Sequence::cycle_counter: return select_cycle_counter(s, value);
    case Sequence::real_time: return s.define(value, s.salu(recipe.opcode, {number(real_time_message)}));
    case Sequence::first_lanes: return select_first_lanes(s, value);
    case Sequence::keep_lanes: return select_keep_lanes(s, value);
    case Sequence::exports: return select_export(s, value);
    case Sequence::interpolation: return select_interpolation(s, value, recipe.opcode);
    case Sequence::parameter_load: return select_parameter_load(s, value, recipe.opcode);
    case Sequence::register_interpolation: return select_register_interpolation(s, value, recipe.opcode);
    case Sequence::streamout_counter: return select_streamout_counter(s, value, recipe.opcode);
    case Sequence::launch_field: return select_launch_field(s, value);
    case Sequence::flat_in_cluster:
      return s.define(value, s.salu(Opcode::s_getreg_b32, {number(place_in_cluster_field)}));
  }
}

}  // namespace comber::select

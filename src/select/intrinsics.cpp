#include "select/intrinsics.h"

namespace comber::select {
namespace {

using ir::Intrinsic;
using mir::Pseudo;

void emit_marker(Selector& s, Value value, Pseudo pseudo) {
  std::array<Operand, 3> sources;
  const unsigned count = s.in[value].arg_count;
  for (unsigned i = 0; i < count; ++i) sources[i] = number(s.immediate(s.arg(value, i)));
  s.emit({.pseudo = pseudo}, {}, std::span(sources.data(), count));
}

}  // namespace

void refuse_on_this_chip(const Selector& s, std::string_view what, unsigned chips) {
  std::string names;
  for (const isa::Processor& processor : isa::processors()) {
    if ((chips >> static_cast<unsigned>(processor.chip) & 1) != 0)
      names += fmt::format("{}{}", names.empty() ? "" : ", ", processor.name);
  }
  fail("{} is not available on {}; {}", what, s.target.processor->name,
       names.empty() ? "no chip has it" : "chips that have it: " + names);
}

void refuse_intrinsic(const Selector& s, Value value, unsigned chips) {
  refuse_on_this_chip(s, fmt::format("llvm.amdgcn.{}", ir::info(static_cast<Intrinsic>(s.in[value].aux)).name), chips);
}

void select_intrinsic(Selector& s, Value value) {
  // The trap handler's numbers for a fatal trap and for a breakpoint.
  constexpr uint32_t trap_id = 2;
  constexpr uint32_t debug_trap_id = 3;
  switch (const auto intrinsic = static_cast<Intrinsic>(s.in[value].aux)) {
    case Intrinsic::ballot: return select_ballot(s, value);
    case Intrinsic::inverse_ballot: return select_inverse_ballot(s, value);
    case Intrinsic::readlane:
    case Intrinsic::readfirstlane:
    case Intrinsic::writelane:
    case Intrinsic::update_dpp:
    case Intrinsic::mov_dpp:
    case Intrinsic::mov_dpp8:
    case Intrinsic::ds_swizzle:
    case Intrinsic::ds_bpermute:
    case Intrinsic::ds_permute:
    case Intrinsic::permlane16:
    case Intrinsic::permlanex16:
    case Intrinsic::permlane64: return select_cross_lane(s, value);
    case Intrinsic::mbcnt_lo:
    case Intrinsic::mbcnt_hi:
      if (intrinsic == Intrinsic::mbcnt_hi && s.target.wave_size == 32) return s.define(value, s.get(s.arg(value, 1)));
      return s.define(value,
                      s.valu(intrinsic == Intrinsic::mbcnt_lo ? Opcode::v_mbcnt_lo_u32_b32 : Opcode::v_mbcnt_hi_u32_b32,
                             {s.get(s.arg(value, 0)), s.get(s.arg(value, 1))}));
    case Intrinsic::set_inactive: return select_same_value(s, value);
    case Intrinsic::strict_wwm: return select_whole_wave_value(s, value);
    case Intrinsic::s_barrier: return emit_marker(s, value, Pseudo::barrier);
    case Intrinsic::wave_barrier: return emit_marker(s, value, Pseudo::wave_barrier);
    case Intrinsic::sched_barrier: return emit_marker(s, value, Pseudo::sched_barrier);
    case Intrinsic::sched_group_barrier: return emit_marker(s, value, Pseudo::sched_group_barrier);
    case Intrinsic::iglp_opt: return emit_marker(s, value, Pseudo::iglp_opt);
    case Intrinsic::s_setreg: return select_set_register(s, value);
    case Intrinsic::set_rounding: return select_set_rounding(s, value);
    case Intrinsic::get_rounding: return select_get_rounding(s, value);
    case Intrinsic::trap:
    case Intrinsic::debugtrap:
      s.salu(Opcode::s_trap, {number(intrinsic == Intrinsic::trap ? trap_id : debug_trap_id)});
      return;
    default: return select_instruction_intrinsic(s, value);
  }
}

}  // namespace comber::select

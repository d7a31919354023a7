// A pixel shader's attributes.
//
// From gfx11 on, a load spreads an attribute's three values over the lanes of each quad, and the instructions that
// interpolate read them from there. Such a register must be whole in every quad, also when the allocator copies it. So
// unless whole quads are on, each load stands with its readers in a section that turns all lanes on.
#include "isa/graphics.h"
#include "select/graphics.h"
#include "select/intrinsics.h"

namespace comber::select {
namespace {

using enum Opcode;
using ir::Intrinsic;
using mir::Pseudo;

/// The arguments from `first` on are a channel and an attribute's number.
isa::Attribute attribute_at(const Selector& s, Value value, unsigned first) {
  const isa::Attribute attribute{s.immediate(s.arg(value, first + 1)), s.immediate(s.arg(value, first))};
  if (attribute.channel > 3 || attribute.number >= isa::Attribute::count)
    fail("there is no channel {} of attribute {}", attribute.channel, attribute.number);
  return attribute;
}

Operand m0_of(Selector& s, Value value) { return s.scalar(s.get(s.in.args(value).back())); }

bool is_parameter_load(const Selector& s, Value value) {
  return s.is(value, Op::intrinsic) && intrinsic_of(s, value) == Intrinsic::lds_param_load;
}

/// Sections that follow each other become one.
Operand open_section(Selector& s) {
  std::vector<mir::Inst>& insts = s.out.blocks[s.block()].insts;
  if (!insts.empty() && insts.back().pseudo == Pseudo::whole_wave_end &&
      s.out.uses(insts.back())[0] == s.section_lanes) {
    insts.pop_back();
  } else {
    s.section_lanes = s.fresh_mask();
    s.emit({.pseudo = Pseudo::whole_wave_begin}, {s.section_lanes}, {});
  }
  return s.section_lanes;
}

Operand load_parameter(Selector& s, Value load, Opcode opcode, Operand m0) {
  s.set_register(isa::reg::m0, m0);
  const Operand result = s.fresh(Bank::vgpr);
  const int32_t attribute = opcode == lds_param_load ? attribute_at(s, load, 0).immediate() : 0;
  s.emit({.opcode = opcode, .modifiers = {.immediate = attribute}}, {result}, {});
  return result;
}

/// The instruction for one of the six intrinsics, whose operands are still to be found.
struct Step {
  Value value;
  Opcode opcode;
  std::array<Operand, 3> sources{};
};

/// Leaves out the parameter `load` and the result of `earlier`, which the section makes.
void find_sources(Selector& s, Step& step, Value load, Value earlier) {
  const isa::Row& row = isa::row(step.opcode);
  const bool high = s.in[step.value].arg_count == 4 && s.immediate(s.arg(step.value, 3)) != 0;
  for (unsigned i = 0; i < 3; ++i) {
    Value argument = s.arg(step.value, i);
    const bool is_half = row.slots[1 + i].type == isa::ValueType::f16;
    OperandMod mods = is_half && high ? OperandMod::op_sel : OperandMod::none;
    if (!is_half && s.is(argument, Op::fneg)) {
      argument = s.arg(argument, 0);
      mods |= OperandMod::neg;
    }
    const bool comes_later = argument == s.arg(step.value, i) && (argument == load || argument == earlier);
    step.sources[i] = with(comes_later ? Operand{} : s.vgpr(argument), mods);
  }
}

Operand emit_step(Selector& s, Step step, Value load, Operand loaded, Operand earlier) {
  for (unsigned i = 0; i < 3; ++i) {
    if (step.sources[i].is_none())
      step.sources[i] = with(s.arg(step.value, i) == load ? loaded : earlier, step.sources[i].mods);
  }
  const Operand result = s.fresh(Bank::vgpr);
  s.emit({.opcode = step.opcode, .modifiers = {.selector = isa::no_export_wait}}, std::span(&result, 1), step.sources);
  return result;
}

bool is_first_step(Intrinsic intrinsic) {
  return intrinsic == Intrinsic::interp_inreg_p10 || intrinsic == Intrinsic::interp_inreg_p10_f16 ||
         intrinsic == Intrinsic::interp_p10_rtz_f16;
}

/// The first step of an interpolation that `value` completes, if it is only for that.
Value first_step_of(const Selector& s, Value value) {
  const Value addend = s.arg(value, 2);
  const bool matches = s.foldable(addend, Op::intrinsic) && is_first_step(intrinsic_of(s, addend)) &&
                       s.arg(addend, 0) == s.arg(value, 0);
  return matches ? addend : ir::no_value;
}

}  // namespace

void select_interpolation(Selector& s, Value value, Opcode opcode) {
  const bool is_second = opcode == v_interp_p2_f32 || opcode == v_interp_p2_f16;
  const bool is_half = opcode == v_interp_p1ll_f16 || opcode == v_interp_p2_f16;
  const unsigned count = is_second ? 2 : 1;
  isa::Attribute attribute = attribute_at(s, value, count);
  attribute.high = is_half && s.immediate(s.arg(value, count + 2)) != 0;
  std::array<Operand, 2> sources;
  if (opcode == v_interp_mov_f32) {
    sources[0] = number(s.immediate(s.arg(value, 0)));
    if (sources[0].id > 2) fail("llvm.amdgcn.interp.mov takes 0, 1 or 2 for P10, P20 or P0");
  } else {
    sources = {s.vgpr(s.arg(value, count - 1)), is_second ? s.vgpr(s.arg(value, 0)) : Operand{}};
  }
  s.set_register(isa::reg::m0, m0_of(s, value));
  const Operand result = s.fresh(Bank::vgpr);
  s.emit({.opcode = opcode, .modifiers = {.immediate = attribute.immediate()}}, std::span(&result, 1),
         std::span(sources).first(count));
  s.define(value, result);
}

void select_parameter_load(Selector& s, Value value, Opcode opcode) {
  const Operand m0 = m0_of(s, value);
  if (has_whole_quads(s)) return s.define(value, load_parameter(s, value, opcode, m0));
  const Operand lanes = open_section(s);
  s.define(value, load_parameter(s, value, opcode, m0));
  s.emit({.pseudo = Pseudo::whole_wave_end}, {}, {lanes});
}

void select_register_interpolation(Selector& s, Value value, Opcode opcode) {
  const Value load = s.arg(value, 0);
  Step step{value, opcode};
  if (!is_parameter_load(s, load) || (has_whole_quads(s) && !s.in.blocks[s.in[load].block].partial)) {
    find_sources(s, step, ir::no_value, ir::no_value);
    return s.define(value, emit_step(s, step, ir::no_value, {}, {}));
  }
  // What was made for the load and for the first step alone is left unread, and goes.
  const Value earlier = first_step_of(s, value);
  Step first{earlier, earlier != ir::no_value ? choose_recipe(s, earlier).opcode : invalid};
  if (earlier != ir::no_value) find_sources(s, first, load, ir::no_value);
  find_sources(s, step, load, earlier);
  const Operand m0 = m0_of(s, load);
  const Operand lanes = open_section(s);
  const Operand loaded = load_parameter(s, load, lds_param_load, m0);
  const Operand partial = earlier != ir::no_value ? emit_step(s, first, load, loaded, {}) : Operand{};
  s.define(value, emit_step(s, step, load, loaded, partial));
  s.emit({.pseudo = Pseudo::whole_wave_end}, {}, {lanes});
}

}  // namespace comber::select

// A shader's lanes, exports and results.
#include <algorithm>

#include "isa/graphics.h"
#include "select/graphics.h"
#include "select/intrinsics.h"

namespace comber::select {
namespace {

using enum Opcode;
using ir::Intrinsic;

/// A count of up to 64 lanes is in seven bits of an SGPR.
void start_counted_lanes(Selector& s, Value value, std::span<const Operand> homes) {
  const ir::Inst& input = s.in[s.arg(value, 0)];
  if (input.op != Op::parameter || !s.in.parameters[input.aux].scalar)
    fail("llvm.amdgcn.init.exec.from.input takes an 'inreg' argument of the shader");
  constexpr uint32_t seven_bits = 7 << 16;
  const Operand count =
      s.salu(s_bfe_u32, {homes[input.aux], number((s.immediate(s.arg(value, 1)) & 127) | seven_bits)});
  // s_bfm_b64 takes its count modulo 64, so a full wave of 64 lanes needs a select.
  const Operand mask = s.salu(s_bfm_b64, {count, number(0)});
  if (s.target.wave_size == 32) return void(s.emit({.opcode = s_mov_b32}, {s.exec()}, {dword_of(mask, 0)}));
  s.salu(s_cmp_eq_u32, {count, number(64)});
  s.emit({.opcode = s_cselect_b64}, {s.exec()}, {Operand::constant(~0U, 2), mask});
}

void start_given_lanes(Selector& s, uint64_t lanes) {
  const auto half = [&](unsigned index) { return static_cast<uint32_t>(lanes >> (32 * index)); };
  const Operand whole = Operand::constant(half(0), s.target.mask_dwords());
  if (s.target.wave_size == 32 ||
      (whole.constant_bits() == lanes && isa::is_inline_constant(s.target, isa::ValueType::b64, lanes)))
    return void(s.emit({.opcode = s.by_wave(s_mov_b32, s_mov_b64)}, {s.exec()}, {whole}));
  for (unsigned index = 0; index < 2; ++index)
    s.emit({.opcode = s_mov_b32}, {Operand::reg(isa::reg::exec + index)}, {number(half(index))});
}

void narrow_exec(Selector& s, Value lanes) {
  const Operand mask = s.get(lanes);
  // The lanes of the entry are all still on, so no bit of their mask is junk.
  const bool is_subset = mask.is_constant()
                             ? mask.id == 0
                             : s.is(lanes, Op::intrinsic) && intrinsic_of(s, lanes) == Intrinsic::comber_enter_quads;
  if (is_subset) {
    s.emit({.opcode = s.by_wave(s_mov_b32, s_mov_b64)}, {s.exec()}, {mask});
  } else {
    s.emit({.opcode = s.by_wave(s_and_b32, s_and_b64)}, {s.exec()}, {s.exec(), mask});
  }
}

/// Copies dwords into the registers from `first` on, and appends those.
void pass_results(Selector& s, std::span<const Operand> parts, isa::Reg first, std::vector<Operand>& registers) {
  constexpr size_t widest = 32;
  for (size_t done = 0; done < parts.size(); done += widest) {
    const size_t count = std::min(widest, parts.size() - done);
    registers.push_back(Operand::reg(first + done, count));
    s.emit({.pseudo = mir::Pseudo::reg_sequence}, std::span(&registers.back(), 1), parts.subspan(done, count));
  }
}

}  // namespace

void start_shader_lanes(Selector& s, std::span<const Operand> homes) {
  Value enters_quads = ir::no_value;
  for (const Value value : s.in.blocks[0].insts) {
    if (!s.is(value, Op::intrinsic)) continue;
    const Intrinsic intrinsic = intrinsic_of(s, value);
    if (intrinsic == Intrinsic::init_exec) start_given_lanes(s, s.in[s.arg(value, 0)].bits());
    if (intrinsic == Intrinsic::init_exec_from_input) start_counted_lanes(s, value, homes);
    if (intrinsic == Intrinsic::comber_enter_quads) enters_quads = value;
  }
  if (enters_quads == ir::no_value) return;
  s.define(enters_quads, s.salu(s.by_wave(s_mov_b32, s_mov_b64), {s.exec()}));
  s.emit({.opcode = s.by_wave(s_wqm_b32, s_wqm_b64)}, {s.exec()}, {s.exec()});
  s.helpers_on = true;
}

void select_first_lanes(Selector& s, Value value) {
  if (s.block() != 0 || s.out.info().kind != FunctionKind::shader)
    fail("llvm.amdgcn.{} must be in the first block of a shader", ir::info(intrinsic_of(s, value)).name);
}

void select_keep_lanes(Selector& s, Value value) {
  s.helpers_on = false;
  // A DPP move from before this point must not be folded into a later user, for which the helper lanes are off.
  for (mir::Value made = 0; made < s.out.banks.size(); ++made) {
    Origin& origin = s.origin(Operand::value(made));
    if (origin.kind == Origin::Kind::dpp) origin.single_use = false;
  }
  if (s.out.info().shader.helpers_return && s.in.blocks[s.block()].succs.empty()) {
    s.lanes_to_return = s.arg(value, 0);
  } else {
    narrow_exec(s, s.arg(value, 0));
  }
}

void select_shader_return(Selector& s, Value value) {
  std::vector<Operand> scalars;
  std::vector<Operand> vectors;
  for (unsigned position = 0; position < s.in[value].arg_count; ++position) {
    const bool is_scalar = position < s.out.info().shader.scalar_results;
    for (unsigned i = 0; i < ir::dwords(s.in[s.arg(value, position)].type); ++i) {
      const Operand part = s.part(s.arg(value, position), i);
      (is_scalar ? scalars : vectors).push_back(is_scalar ? s.scalar(part) : part);
    }
  }
  if (scalars.size() > s.target.processor->sgprs || vectors.size() > s.target.processor->vgprs)
    fail("the results need more registers than the chip has");
  std::vector<Operand> registers;
  pass_results(s, vectors, isa::reg::v0, registers);
  if (s.lanes_to_return != ir::no_value) narrow_exec(s, s.lanes_to_return);
  pass_results(s, scalars, isa::reg::s0, registers);
  s.emit({.pseudo = mir::Pseudo::ret}, {}, registers);
}

void select_export(Selector& s, Value value) {
  using isa::ExportFlag;
  const Intrinsic intrinsic = intrinsic_of(s, value);
  const bool compressed = intrinsic == Intrinsic::exp_compr;
  const bool is_late_chip = s.target.processor->generation >= 11;
  const bool by_row = intrinsic == Intrinsic::exp_row;
  if (is_late_chip ? compressed : by_row)
    fail("{} has no llvm.amdgcn.{}", s.target.processor->name, ir::info(intrinsic).name);
  const uint32_t target = s.immediate(s.arg(value, 0));
  if (isa::export_target_name(s.target, target).empty())
    fail("{} has no export target {}", s.target.processor->name, target);

  const uint32_t enabled = s.immediate(s.arg(value, 1));
  std::array<Operand, 5> sources{number(target)};
  for (unsigned channel = 0; channel < 4; ++channel) {
    if (compressed && channel % 2 == 1) {
      sources[1 + channel] = sources[channel];
    } else if ((enabled >> channel & (compressed ? 3 : 1)) != 0) {
      sources[1 + channel] = s.vgpr(s.arg(value, 2 + (compressed ? channel / 2 : channel)));
    }
  }
  const unsigned done = compressed ? 4 : 6;
  ExportFlag flags = compressed ? ExportFlag::compressed : by_row ? ExportFlag::row : ExportFlag::none;
  if (s.immediate(s.arg(value, done)) != 0) flags |= ExportFlag::done;
  if (!is_late_chip && s.immediate(s.arg(value, done + 1)) != 0) flags |= ExportFlag::valid_mask;
  if (by_row) s.set_register(isa::reg::m0, s.scalar(s.get(s.arg(value, done + 1))));
  s.emit({.opcode = Opcode::exp, .modifiers = {.immediate = to_bits(flags)}}, {}, sources);
}

void select_streamout_counter(Selector& s, Value value, Opcode opcode) {
  const Operand data = s.vgpr(s.arg(value, 0));
  const Operand result = s.fresh(Bank::vgpr, 2);
  const auto offset = static_cast<int32_t>(s.immediate(s.arg(value, 1)));
  s.emit({.opcode = opcode, .modifiers = {.immediate = offset, .flags = isa::Flag::gds}}, {result}, {data});
  s.define(value, s.in[value].type == Type::b64 ? result : dword_of(result, 0));
}

}  // namespace comber::select

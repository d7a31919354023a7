// What the spacing rules' words mean for a decoded instruction.
#include <algorithm>

#include "check/spacing_rules.h"
#include "isa/opcodes.h"
#include "program/hardware_field.h"

namespace comber::check {
namespace {

using enum isa::Opcode;
using isa::Effect;
using isa::Unit;

Trait when(bool condition, Trait trait) { return condition ? trait : Trait::none; }

Trait matrix_traits(const Step& step) {
  const std::string_view name = isa::name(step.instruction.opcode);
  if (name.find("wmma") != std::string_view::npos)
    return Trait::wmma | when(!name.ends_with("x4_f32"), Trait::narrow_wmma);
  if (name.ends_with("_f64")) return name.find("4x4x4") != std::string_view::npos ? Trait::dgemm4 : Trait::dgemm16;
  return name.ends_with("_f32") ? Trait::sgemm : Trait::xdl;
}

bool has_partial_result(const isa::Instruction& instruction) {
  if (instruction.def_count == 0) return false;
  const isa::Operand& result = instruction.def(0);
  return result.select != isa::Select::dword || has_any(result.mods, isa::OperandMod::op_sel) ||
         instruction.opcode == v_fma_mixhi_f16;
}

Trait vector_traits(const Step& step) {
  const isa::Instruction& instruction = step.instruction;
  const isa::Opcode opcode = instruction.opcode;
  const bool is_dot = isa::name(opcode).starts_with("v_dot");
  const bool scalar_result =
      step.row().has(Effect::writes_exec) ||
      std::any_of(step.written().begin(), step.written().end(), [](const Registers& r) { return r.is_scalar(); });
  const bool reads_flag = std::any_of(step.read().begin(), step.read().end(), [](const Registers& r) {
    return r.first == isa::reg::vccz || r.first == isa::reg::execz;
  });
  return Trait::valu | (step.row().unit == Unit::trans ? Trait::trans : Trait::not_trans) |
         (is_dot ? Trait::dot : Trait::not_dot) | when(has_partial_result(instruction), Trait::partial_result) |
         when(instruction.form == isa::Form::dpp, Trait::dpp) |
         when(opcode == v_readlane_b32 || opcode == v_writelane_b32, Trait::lane_access) |
         when(opcode == v_readlane_b32 || opcode == v_readfirstlane_b32, Trait::lane_read) |
         when(opcode == v_permlane16_swap_b32 || opcode == v_permlane32_swap_b32, Trait::lane_swap) |
         when(opcode == v_div_fmas_f32 || opcode == v_div_fmas_f64, Trait::div_fmas) |
         when(opcode == v_fma_f64 || opcode == v_fmac_f64, Trait::fma_f64) |
         when(opcode == v_accvgpr_read_b32, Trait::agpr_read) | when(opcode == v_accvgpr_write_b32, Trait::agpr_write) |
         when(scalar_result, Trait::writes_sgpr) | when(reads_flag, Trait::flag_reader) |
         when(opcode == v_fma_mixlo_f16, Trait::mixes_low) | when(opcode != v_nop, Trait::working_valu) |
         when(step.row().has(Effect::writes_exec), Trait::compares_to_exec) |
         when(isa::name(opcode).starts_with("v_permlane"), Trait::lane_permutation);
}

Trait store_traits(const Step& step) {
  if (!step.row().has(Effect::stores) || step.read().empty() || step.read().back().count <= 2 ||
      !step.read().back().is_vector() || step.row().format == isa::Format::image)
    return Trait::none;
  const bool is_buffer = step.row().format == isa::Format::mubuf || step.row().format == isa::Format::mtbuf;
  return !is_buffer || step.read()[2].count == 0 ? Trait::wide_store : Trait::wide_offset_store;
}

bool is_float_atomic(const Step& step) {
  const std::string_view name = isa::name(step.instruction.opcode);
  return step.row().has(Effect::atomic) && (name.find("atomic_f") != std::string_view::npos || name.ends_with("_f64"));
}

bool any_overlaps(std::span<const Registers> all, const Registers& registers) {
  return std::ranges::any_of(all, [&](const Registers& other) { return other.overlaps(registers); });
}

constexpr Registers exec{isa::reg::exec, 2};

/// The source that a matrix instruction adds to; a sparse one adds to its result.
unsigned accumulator_of(const Step& step) {
  if (step.row().unit != Unit::matrix) return nowhere;
  return step.row().has(Effect::tied_result) ? step.instruction.use_count - 1 : 2;
}

bool writes(const Step& step, const Registers& registers) {
  return std::any_of(step.written().begin(), step.written().end(),
                     [&](const Registers& written) { return written.overlaps(registers); });
}

template <typename Wanted>
bool reads_result(const Step& first, const Step& second, Wanted wanted) {
  for (unsigned i = 0; i < second.read().size(); ++i) {
    if (wanted(second.read()[i], i) && writes(first, second.read()[i])) return true;
  }
  return false;
}

bool writes_same_vector(const Step& first, const Step& second) {
  return std::any_of(second.written().begin(), second.written().end(),
                     [&](const Registers& r) { return r.is_vector() && writes(first, r); });
}

bool overwrites_source(const Step& first, const Step& second) {
  const isa::Row& row = first.row();
  return std::ranges::any_of(first.read(), [&](const Registers& source) { return writes(second, source); }) ||
         (row.has(Effect::reads_exec) && !isa::is_vector_alu(row.unit) && writes(second, exec)) ||
         (row.has(Effect::reads_m0) && writes(second, {isa::reg::m0, 1}));
}

/// What an instruction does to the wave's hardware registers.
Trait state_traits(const Step& step) {
  constexpr uint64_t trap_status = 3;
  constexpr uint64_t vskip_bit = 28;
  switch (step.instruction.opcode) {
    case s_denorm_mode: return Trait::sets_denormals;
    case s_setvskip: return Trait::setvskip;
    case s_setprio:
    case s_sethalt: return Trait::sets_priority;
    case s_rfe_b64:
    case s_rfe_restore_b64: return Trait::returns_from_trap;
    case s_getreg_b32:
      return Trait::getreg | when(HardwareField::decode(step.instruction.use(0).value).is_mode(), Trait::gets_mode);
    case s_setreg_b32:
    case s_setreg_imm32_b32: {
      const auto field = HardwareField::decode(step.instruction.use(0).value);
      return Trait::setreg | when(field.is_mode(), Trait::sets_mode) |
             when(field.is_mode() && field.holds_bit(vskip_bit), Trait::setreg_vskip) |
             when(field.id == trap_status, Trait::sets_trap_status);
    }
    default: return Trait::none;
  }
}

Trait unit_traits(const Step& step) {
  const isa::Row& row = step.row();
  const isa::Opcode opcode = step.instruction.opcode;
  switch (row.unit) {
    case Unit::matrix: return matrix_traits(step) | Trait::working_valu;
    case Unit::valu:
    case Unit::trans: return vector_traits(step);
    case Unit::vmem:
    case Unit::flat:
      return Trait::vmem | store_traits(step) | when(is_float_atomic(step), Trait::float_atomic) |
             when(opcode == tensor_load_to_lds || opcode == tensor_store_from_lds, Trait::tensor) |
             when(row.has(Effect::to_lds | Effect::from_lds), Trait::late_m0_reader);
    case Unit::lds:
      return Trait::lds | when(has_any(step.instruction.modifiers.flags, isa::Flag::gds) ||
                                   opcode == ds_read_addtid_b32 || opcode == ds_write_addtid_b32,
                               Trait::late_m0_reader);
    default:
      return when(row.unit == Unit::salu, Trait::salu) | when(row.unit == Unit::smem, Trait::smem) |
             state_traits(step) |
             when(row.has(Effect::reads_m0) && row.has(Effect::message | Effect::indexes_registers),
                  Trait::late_m0_reader);
  }
}

}  // namespace

Trait traits_of(const Step& step) {
  const Trait traits = unit_traits(step);
  const bool reads_exec = step.row().has(Effect::reads_exec) || any_overlaps(step.read(), exec);
  const isa::Opcode opcode = step.instruction.opcode;
  const bool writes_half_vcc =
      !step.written().empty() && step.written()[0].count == 1 && writes(step, {isa::reg::vcc, 2});
  return traits | when(writes_half_vcc, Trait::writes_half_vcc) |
         when(opcode == s_cbranch_vccz || opcode == s_cbranch_vccnz, Trait::branches_on_vcc) |
         when(reads_exec && !isa::is_vector_alu(step.row().unit), Trait::reads_exec_elsewhere) |
         when(writes(step, {102, 2}), Trait::writes_s102) |
         when(any_overlaps(step.read(), {isa::reg::flat_scratch_base, 2}), Trait::reads_scratch_base);
}

bool are_linked(Link link, const Step& first, const Step& second) {
  const unsigned sum = accumulator_of(second);
  const bool same_opcode = first.instruction.opcode == second.instruction.opcode;
  switch (link) {
    case Link::always: return true;
    case Link::reads_vector:
      return reads_result(first, second, [](const Registers& r, unsigned) { return r.is_vector(); });
    case Link::reads_scalar: {
      // A carry-in has a forwarding path of its own.
      const bool has_carry_in =
          second.instruction.def_count == 2 && second.row().slots[4].type == isa::ValueType::lane_mask;
      return reads_result(first, second,
                          [&](const Registers& r, unsigned i) { return r.is_scalar() && !(has_carry_in && i == 2); });
    }
    case Link::reads_lane_select: return writes(first, second.read()[1]);
    case Link::reads_factor:
      return reads_result(first, second, [&](const Registers& r, unsigned i) { return r.is_vector() && i != sum; });
    case Link::reads_same_accumulator: return second.read()[sum] == first.written()[0];
    case Link::reads_foreign_accumulator: return !same_opcode && writes(first, second.read()[sum]);
    case Link::reads_shifted_accumulator:
      return second.read()[sum] != first.written()[0] && writes(first, second.read()[sum]);
    case Link::reads_as_other_opcode:
      return reads_result(first, second,
                          [&](const Registers& r, unsigned i) { return r.is_vector() && !(same_opcode && i == 2); });
    case Link::writes_vector: return writes_same_vector(first, second);
    case Link::writes_as_other_opcode: return !same_opcode && writes_same_vector(first, second);
    case Link::overwrites_accumulator: return writes(second, first.read()[accumulator_of(first)]);
    case Link::overwrites_store_data: return writes(second, first.read().back());
    case Link::first_writes_exec: return writes_exec(first);
    case Link::second_writes_exec: return writes_exec(second);
    case Link::overwrites_factor: return writes(second, first.read()[0]) || writes(second, first.read()[1]);
    case Link::overwrites_source: return overwrites_source(first, second);
    case Link::aliases_scratch_base:
      return (writes(first, {102, 1}) && any_overlaps(second.read(), {isa::reg::flat_scratch_base, 1})) ||
             (writes(first, {103, 1}) && any_overlaps(second.read(), {isa::reg::flat_scratch_base + 1, 1}));
    case Link::first_writes_vcc: return writes(first, {isa::reg::vcc, 2});
    case Link::first_writes_m0: return writes(first, {isa::reg::m0, 1});
    case Link::same_hardware_register:
      return HardwareField::decode(first.instruction.use(0).value).id ==
             HardwareField::decode(second.instruction.use(0).value).id;
  }
  return false;
}

}  // namespace comber::check

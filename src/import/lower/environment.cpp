// The floating-point environment, and conversions that name their own rounding.
#include <algorithm>

#include "import/lower/lowering.h"
#include "ir/intrinsics.h"

namespace comber::import {

using ir::Flag;
using ir::Op;
using ir::Type;
using ir::Value;
using source::Opcode;

namespace {

/// The operand of `s_getreg` and `s_setreg` for a register's lowest bits.
constexpr uint32_t low_field(uint32_t hardware_register, uint32_t bits) { return hardware_register | (bits - 1) << 11; }
constexpr uint32_t mode_id = 1;
/// An environment is these two, as AMDGPUUsage lays it out: MODE's controls, and the exceptions that TRAPSTS has seen.
constexpr std::array environment_fields{low_field(mode_id, 23), low_field(3, 5)};
/// Rounding, denormals, clamp, IEEE, the exception enables, and FP16_OVFL.
constexpr uint32_t float_mode_bits = 0x87f3ff;

/// Whether what an intrinsic gives may depend on the denormal mode of its first operand.
bool is_float_arithmetic(const Callee& callee) {
  switch (callee.kind) {
    case Builtin::float_operation: return ir::kind(static_cast<Op>(callee.detail)) == ir::OpKind::real;
    case Builtin::multiply_add:
    case Builtin::reduce_floats:
    case Builtin::round_in_mode:
    case Builtin::round_to_integer:
    case Builtin::number_extremum:
    case Builtin::float_cast:
    case Builtin::float_compare:
    case Builtin::frexp:
    case Builtin::modf:
    case Builtin::sincos:
    case Builtin::power_of_integer:
    case Builtin::power: return true;
    default: return false;
  }
}

}  // namespace

Parts Lowering::float_environment(Builtin kind, const Node& call) {
  if (kind == Builtin::set_float_environment) {
    const Parts halves = packer_.regroup(integers_.resize(parts(call, 0), 64, false), 32, 2);
    for (unsigned i = 0; i < 2; ++i)
      b_.intrinsic(ir::Intrinsic::s_setreg, Type::none, {b_.b32(environment_fields[i]), packer_.bits(halves[i])});
    return {};
  }
  const auto read = [&](uint32_t field) { return b_.intrinsic(ir::Intrinsic::s_getreg, Type::b32, {b_.b32(field)}); };
  const unsigned width = types_[call.type].width;
  if (kind == Builtin::get_float_mode)
    return integers_.from_unsigned(b_.and_imm(read(low_field(mode_id, 24)), float_mode_bits), width);
  const Value mode = read(environment_fields[0]);
  return integers_.from_unsigned(b_.concat(mode, read(environment_fields[1])), width);
}

Parts Lowering::truncate_with_rounding(const Node& call) {
  constexpr std::array<std::string_view, 4> names{"round.tonearest", "round.upward", "round.downward",
                                                  "round.towardzero"};  // In the order of ir::Direction.
  const std::string_view name = metadata_text(operand(call, 1));
  const auto direction = static_cast<uint32_t>(std::ranges::find(names, name) - names.begin());
  if (direction == names.size()) fail("'{}' cannot round as '{}'", callee_name(call), name);
  const TypeInfo& from = type_of(operand(call, 0));
  const TypeInfo& to = types_[call.type];
  const Parts values = parts(call, 0);
  const Flag flags = float_flags(call) & Flag::reads_mode;
  if (to.scalar == TypeKind::bfloat) {
    return each_lane(to, [&](unsigned lane) {
      return round_to_bfloat(mode_register().as_input(real(values[lane], from)), b_.b32(direction), flags);
    });
  }
  return mode_register().with(ir::mode_field::rounding, b_.b32(direction << 2 | direction), [&](Flag pin) {
    return each_lane(to, [&](unsigned lane) { return round_real(real(values[lane], from), to, flags | pin); });
  });
}

bool Lowering::may_flush_bfloat_inputs() const {
  return writes_mode() || info_.mode.dynamic_f16_f64 || (info_.mode.denormals_f16_f64 & ir::keeps_denormal_inputs) == 0;
}

bool Lowering::needs_bfloat_mode(const Node& inst) const {
  const FloatMode& mode = info_.mode;
  if (mode.denormals_f32 == mode.denormals_f16_f64 && !mode.dynamic_f32 && !mode.dynamic_f16_f64 && !writes_mode())
    return false;
  const auto reads_bfloats = [&] { return type_of(operand(inst, 0)).scalar == TypeKind::bfloat; };
  switch (inst.opcode) {
    case Opcode::fadd:
    case Opcode::fsub:
    case Opcode::fmul:
    case Opcode::fdiv:
    case Opcode::frem:
    case Opcode::fcmp: return reads_bfloats();
    case Opcode::fpext: return reads_bfloats() && (types_[inst.type].width == 64 || may_flush_bfloat_inputs());
    case Opcode::call: {
      const uint32_t global = plan_.named_global(operand(inst, inst.operand_count - 1));
      return global != ModulePlan::no_global && is_float_arithmetic(plan_.globals[global].callee) && reads_bfloats();
    }
    default: return false;
  }
}

/// Bfloats have the denormal mode of halves and doubles, but are computed as floats.
Parts Lowering::lower_in_bfloat_mode(const Node& inst) {
  const ir::ModeRegister mode = mode_register();
  return mode.with(ir::mode_field::denormals_f32, mode.read(ir::mode_field::denormals_f16_f64), [&](Flag pin) {
    b_.set_ambient_flags(pin);
    in_bfloat_mode_ = true;
    const Parts result = lower(inst);
    in_bfloat_mode_ = false;
    b_.set_ambient_flags(Flag::none);
    return result;
  });
}

}  // namespace comber::import

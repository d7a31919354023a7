#include "import/lower/floats.h"

#include "ir/rounding.h"
#include "isa/opcodes.h"

namespace comber::import {

using ir::Flag;
using ir::Op;
using ir::Type;
using ir::Value;
using source::Opcode;

namespace {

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

Type arithmetic_type(const TypeInfo& type) {
  return type.width == 64 ? Type::b64 : type.width == 32 || type.scalar == TypeKind::bfloat ? Type::b32 : Type::b16;
}

Floats::Floats(Context& cx) : cx_(cx), has_packed_f32_(cx.target.supports(isa::Opcode::v_pk_fma_f32)) {
  for (const auto& [key, value] : cx.source.attributes[cx.global.attributes].strings) {
    if (value != "true") continue;
    if (key == "no-nans-fp-math") function_flags_ |= Flag::no_nans;
    if (key == "no-infs-fp-math") function_flags_ |= Flag::no_infinities;
    if (key == "no-signed-zeros-fp-math") function_flags_ |= Flag::no_signed_zeros;
  }
  if (cx.plan.request.options.fp_contract == FpContract::fast) function_flags_ |= Flag::contract;
  const FloatMode& mode = cx.info.mode;
  denormal_modes_may_differ_ =
      mode.denormals_f32 != mode.denormals_f16_f64 || mode.dynamic_f32 || mode.dynamic_f16_f64 || writes_mode();
}

Flag Floats::flags_of(const Node& inst) const {
  Flag flags = (inst.flags & ~Flag::nsw) | function_flags_;
  if (cx_.plan.request.options.fp_contract == FpContract::off) flags &= ~Flag::contract;
  const ModeWrites writes = cx_.planned.mode_writes;
  if (writes == ModeWrites::none) return flags;
  if (writes == ModeWrites::all || (cx_.types[inst.type].is_float() && cx_.types[inst.type].width == 16))
    flags |= Flag::reads_mode;
  if (inst.opcode == Opcode::call && inst.operand_count >= 2) {
    const std::string_view exceptions = cx_.metadata_text(cx_.operand(inst, inst.operand_count - 2));
    if (exceptions == "fpexcept.strict") flags |= Flag::may_raise;
  }
  return flags;
}

Value Floats::real(Part part, const TypeInfo& type) {
  if (type.scalar != TypeKind::bfloat) return cx_.packer.real(part);
  if (part.is_undefined() || part.offset % 32 != 16) return cx_.b.shl_imm(cx_.packer.bits(part), 16);
  return cx_.b.and_imm(cx_.packer.bits({part.value, static_cast<uint16_t>(part.offset - 16), 32}), 0xffff0000);
}

Value Floats::convert_real(Value value, Type to, Flag flags) {
  return cx_.b.type(value) == to ? value : cx_.b.convert(Op::fconvert, to, value, flags);
}

Part Floats::round_real(Value value, const TypeInfo& type, Flag flags) {
  if (type.scalar != TypeKind::bfloat) return low_bits(convert_real(value, arithmetic_type(type), flags), type.width);
  const ir::ModeRegister mode = mode_register();
  const bool is_double = cx_.b.type(value) == Type::b64;
  // `to_bfloat` rounds to nearest, and may read a denormal as zero.
  if (mode.may_keep_only_results(Type::b32) || (is_double && mode.denormals(Type::b32) != ir::keeps_denormals))
    return round_to_bfloat(value, mode.read(ir::mode_field::rounding_f32), flags);
  const Value single = is_double ? ir::round_to_odd_float(cx_.b, value, flags) : convert_real(value, Type::b32, flags);
  return low_bits(cx_.b.convert(Op::to_bfloat, Type::b16, single, flags), 16);
}

Part Floats::round_to_bfloat(Value value, Value direction, Flag flags) {
  const auto narrow = [&](Flag pin) { return ir::round_to_odd_float(cx_.b, value, flags | pin); };
  const Value single = cx_.b.type(value) == Type::b64
                           ? mode_register().with(ir::mode_field::denormals_f32, cx_.b.b32(ir::keeps_denormals), narrow)
                           : convert_real(value, Type::b32, flags);
  return low_bits(ir::round_bits_to_bfloat(cx_.b, single, direction, flags), 16);
}

/// A float's own rounding may land on a bfloat's tie.
Value Floats::bfloat_fma(std::array<Value, 3> args, Flag flags) {
  const ir::ModeRegister mode = mode_register();
  for (Value& arg : args) arg = mode.as_input(arg);
  return mode.with(ir::mode_field::denormals_f32, cx_.b.b32(ir::keeps_denormals), [&](Flag pin) {
    return ir::fma_to_odd(cx_.b, args[0], args[1], args[2], (flags & (Flag::reads_mode | Flag::may_raise)) | pin);
  });
}

Value Floats::round_in_mode(Value x, Flag flags) {
  return writes_mode() ? ir::round_in_mode(cx_.b, x, flags) : cx_.b.unary(Op::round_even, x, flags);
}

bool Floats::may_flush_bfloat_inputs() const {
  return writes_mode() || cx_.info.mode.dynamic_f16_f64 ||
         (cx_.info.mode.denormals_f16_f64 & ir::keeps_denormal_inputs) == 0;
}

bool Floats::computes_with_bfloats(const Node& inst) const {
  const auto reads_bfloats = [&] { return cx_.operand_type(inst, 0).scalar == TypeKind::bfloat; };
  switch (inst.opcode) {
    case Opcode::fadd:
    case Opcode::fsub:
    case Opcode::fmul:
    case Opcode::fdiv:
    case Opcode::frem:
    case Opcode::fcmp: return reads_bfloats();
    case Opcode::fpext: return reads_bfloats() && (cx_.types[inst.type].width == 64 || may_flush_bfloat_inputs());
    case Opcode::call: {
      const uint32_t global = cx_.plan.named_global(cx_.operand(inst, inst.operand_count - 1));
      return global != ModulePlan::no_global && is_float_arithmetic(cx_.plan.globals[global].callee) && reads_bfloats();
    }
    default: return false;
  }
}

}  // namespace comber::import

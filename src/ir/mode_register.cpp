#include "ir/mode_register.h"

#include "program/hardware_field.h"
#include "support/bits.h"

namespace comber::ir {
namespace {

/// The operand of `s_getreg` and `s_setreg`.
uint32_t operand_for(ModeField field) { return HardwareField{HardwareField::mode, field.offset, field.width}.encode(); }

bool overlap(ModeField a, ModeField b) { return a.offset < b.offset + b.width && b.offset < a.offset + a.width; }

}  // namespace

std::optional<uint32_t> ModeRegister::known(ModeField field) const {
  const FloatMode& mode = b_.mode();
  if (is_changed_ || (mode.dynamic_f32 && overlap(field, mode_field::denormals_f32)) ||
      (mode.dynamic_f16_f64 && overlap(field, mode_field::denormals_f16_f64))) {
    return std::nullopt;
  }
  const uint32_t bits = mode.denormals_f32 << mode_field::denormals_f32.offset |
                        mode.denormals_f16_f64 << mode_field::denormals_f16_f64.offset;
  return bits >> field.offset & low_mask(field.width);
}

Value ModeRegister::read(ModeField field) const {
  if (const std::optional<uint32_t> bits = known(field)) return b_.b32(*bits);
  return b_.intrinsic(Intrinsic::s_getreg, Type::b32, {b_.b32(operand_for(field))});
}

void ModeRegister::write(ModeField field, Value bits) const {
  b_.intrinsic(Intrinsic::s_setreg, Type::none, {b_.b32(operand_for(field)), bits});
}

Value ModeRegister::as_input(Value x) const {
  const Type type = b_.type(x);
  if (const std::optional<uint32_t> bits = denormals(type))
    return (*bits & keeps_denormal_inputs) != 0 ? x : b_.unary(Op::fcanonicalize, x);
  const Value zero = b_.constant(type, 0);
  const Value reads_as_zero = b_.fcmp(FloatPredicate::oeq, x, zero, pin());
  return b_.select(reads_as_zero, b_.binary(Op::copysign, zero, x), x);
}

bool writes_float_mode(const Function& function, Value value) {
  if (function[value].op != Op::intrinsic || static_cast<Intrinsic>(function[value].aux) != Intrinsic::s_setreg)
    return false;
  const auto field = HardwareField::decode(function[function.arg(value, 0)].aux);
  return field.is_mode() && field.offset < mode_field::rounding_and_denormals.width;
}

}  // namespace comber::ir

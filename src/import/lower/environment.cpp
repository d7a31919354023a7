// The floating-point environment, and conversions that name their own rounding.
#include <algorithm>

#include "import/lower/lowering.h"
#include "ir/intrinsics.h"

namespace comber::import {

using ir::FloatPredicate;
using ir::Type;
using ir::Value;

namespace {

/// The operand of `s_getreg` and `s_setreg` for a register's lowest bits.
constexpr uint32_t low_field(uint32_t hardware_register, uint32_t bits) { return hardware_register | (bits - 1) << 11; }
constexpr uint32_t mode_register = 1;
/// An environment is these two, as AMDGPUUsage lays it out: MODE's controls, and the exceptions that TRAPSTS has seen.
constexpr std::array environment_fields{low_field(mode_register, 23), low_field(3, 5)};
/// Rounding, denormals, clamp, IEEE, the exception enables, and FP16_OVFL.
constexpr uint32_t float_mode_bits = 0x87f3ff;

}  // namespace

Parts Lowering::float_environment(Builtin kind, const Node& call) {
  if (kind == Builtin::set_float_environment) {
    const Parts halves = packer_.regroup(integers_.resize(parts(call, 0), 64, false), 32, 2);
    for (unsigned i = 0; i < 2; ++i)
      b_.intrinsic(ir::Intrinsic::s_setreg, Type::none, {b_.b32(environment_fields[i]), packer_.bits(halves[i])});
    return {};
  }
  const ir::Intrinsic get_register = ir::find_intrinsic("s.getreg").value_or(ir::Intrinsic::trap);
  const auto read = [&](uint32_t field) { return b_.intrinsic(get_register, Type::b32, {b_.b32(field)}); };
  const unsigned width = types_[call.type].width;
  if (kind == Builtin::get_float_mode)
    return integers_.from_unsigned(b_.and_imm(read(low_field(mode_register, 24)), float_mode_bits), width);
  const Value mode = read(environment_fields[0]);
  return integers_.from_unsigned(b_.concat(mode, read(environment_fields[1])), width);
}

/// Rounds to a neighbour, and steps to the other if that was the wrong one.
Parts Lowering::truncate_with_rounding(const Node& call) {
  const std::string_view mode = metadata_text(operand(call, 1));
  if (mode == "round.tonearest") return float_cast(source::Opcode::fptrunc, call);
  const bool to_zero = mode == "round.towardzero";
  const bool upward = mode == "round.upward";
  if (!to_zero && !upward && mode != "round.downward") fail("'{}' cannot round as '{}'", callee_name(call), mode);
  const TypeInfo& from = type_of(operand(call, 0));
  const TypeInfo& to = types_[call.type];
  const Parts values = parts(call, 0);
  const ir::Flag flags = float_flags(call) & ir::Flag::reads_mode;
  return each_lane(to, [&](unsigned lane) {
    const Value exact = real(values[lane], from);
    const Part near = round_real(exact, to, flags);
    const Value size = b_.unary(ir::Op::fabs, exact);
    const Value near_size = b_.unary(ir::Op::fabs, convert_real(real(near, to), b_.type(exact), flags));
    const Value negative = integers_.is_negative(values.subspan(lane, 1));
    const Value outward = to_zero ? b_.b1(false) : upward ? b_.bit_not(negative) : negative;
    const Value too_small = b_.zext(Type::b32, b_.fcmp(FloatPredicate::olt, near_size, size));
    const Value too_large = b_.sext(Type::b32, b_.fcmp(FloatPredicate::ogt, near_size, size));
    return low_bits(b_.add(packer_.bits(near), b_.select(outward, too_small, too_large)), to.width);
  });
}

}  // namespace comber::import

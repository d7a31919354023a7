// Conversions that take more than one instruction.
#include "ir/known_bits.h"
#include "ir/rounding.h"
#include "isa/opcodes.h"
#include "isa/target.h"
#include "opt/expansions.h"

namespace comber::opt {
namespace {

using ir::Builder;
using ir::FloatPredicate;

Value double_to_half(Builder& b, Value x, Flag flags) {
  const auto narrow = [&](Flag pin) {
    return b.convert(Op::fconvert, Type::b16, ir::round_to_odd_float(b, x, pin), pin);
  };
  // Only a directed rounding tells a denormal float from zero.
  if (!has_any(flags, Flag::reads_mode)) return narrow(Flag::none);
  return mode_at(b, flags).with(ir::mode_field::denormals_f32, b.b32(ir::keeps_denormals), narrow);
}

/// Moves the significant bits into the upper half, whose lowest bit then records whether any were left behind.
Value long_to_float(Builder& b, Op op, Value x) {
  const Value high = b.high(x);
  // A signed number keeps one sign bit: the first bit that differs from its neighbour counts.
  const Value marks = op == Op::uitofp ? high : b.bit_xor(high, b.ternary(Op::fshr, high, b.low(x), b.b32(31)));
  const Value shift = b.binary(Op::umin, b.convert(Op::leading_zeros, Type::b32, marks), b.b32(32));
  const Value moved = b.binary(Op::shl, x, shift);
  const Value top = b.bit_or(b.high(moved), b.binary(Op::umin, b.low(moved), b.b32(1)));
  return b.binary(Op::ldexp, b.convert(op, Type::b32, top), b.sub(b.b32(32), shift));
}

Value long_to_double(Builder& b, Op op, Value x) {
  return fma(b, b.convert(op, Type::b64, b.high(x)), b.real(Type::b64, 0x1p32),
             b.convert(Op::uitofp, Type::b64, b.low(x)));
}

Value split_into_halves(Builder& b, Op op, Value x) {
  const Type type = b.type(x);
  const Value high = b.unary(Op::floor, fmul(b, x, b.real(type, 0x1p-32)));
  const Value low = fma(b, high, b.real(type, -0x1p32), x);
  return b.concat(b.convert(Op::fptoui, Type::b32, low), b.convert(op, Type::b32, high));
}

Value to_long_in_range(Builder& b, Op op, Value x) {
  const Value whole = b.unary(Op::ftrunc, x);
  if (op == Op::fptoui || b.type(x) == Type::b64) return split_into_halves(b, op, whole);
  // A float cannot hold the low half of a negative number.
  const Value sign = b.ashr_imm(x, 31);
  const Value signs = b.concat(sign, sign);
  return b.sub(b.bit_xor(split_into_halves(b, Op::fptoui, b.unary(Op::fabs, whole)), signs), signs);
}

Value to_long(Builder& b, Op op, Value x, Flag flags) {
  const Value plain = to_long_in_range(b, op, x);
  if (has_any(flags, Flag::nsw)) return plain;
  const bool is_signed = op == Op::fptosi;
  const uint64_t most = low_mask(is_signed ? 63 : 64);
  const Value is_high = b.fcmp(FloatPredicate::oge, x, b.real(b.type(x), is_signed ? 0x1p63 : 0x1p64));
  const Value is_low = b.fcmp(FloatPredicate::olt, x, b.real(b.type(x), is_signed ? -0x1p63 : 0));
  return b.select(is_high, b.b64(most), b.select(is_low, b.b64(most + 1), plain));
}

}  // namespace

bool is_native_conversion(Op op, Type to, Type from) {
  if (op == Op::fconvert) return to == Type::b32 || from == Type::b32;
  if (op == Op::sitofp || op == Op::uitofp) return from == Type::b32 && to != Type::b16;
  return to == Type::b32 && from != Type::b16;
}

Value convert(Builder& b, Op op, Type to, Value x, Flag flags) {
  const Type from = b.type(x);
  if (is_native_conversion(op, to, from)) return b.convert(op, to, x, flags & ~Flag::nsw);
  if (op == Op::fconvert) {
    return to == Type::b16 ? double_to_half(b, x, flags) : b.convert(op, to, b.convert(op, Type::b32, x));
  }
  if (op == Op::sitofp || op == Op::uitofp) {
    // Whatever a float must round is beyond a half's range.
    if (to == Type::b16) return b.convert(Op::fconvert, to, convert(b, op, Type::b32, x));
    return to == Type::b32 ? long_to_float(b, op, x) : long_to_double(b, op, x);
  }
  if (from != Type::b16) return to_long(b, op, x, flags);
  const Value wide = b.convert(Op::fconvert, Type::b32, x);
  if (to == Type::b32 || !has_any(flags, Flag::nsw)) return convert(b, op, to, wide);
  return b.convert(op == Op::fptosi ? Op::sext : Op::zext, to, b.convert(op, Type::b32, wide));
}

Value round_to_bfloat(Builder& b, const isa::Target& target, Value x, Flag flags) {
  if (target.supports(isa::Opcode::v_cvt_pk_bf16_f32)) return b.convert(Op::to_bfloat, Type::b16, x, flags);
  return ir::round_bits_to_bfloat(b, x, b.b32(static_cast<uint32_t>(ir::Direction::nearest)), flags);
}

}  // namespace comber::opt

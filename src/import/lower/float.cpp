// Floating-point instructions and intrinsics.
#include <algorithm>
#include <bit>

#include "import/lower/lowering.h"
#include "import/lower/power.h"
#include "ir/rounding.h"
#include "isa/features.h"

namespace comber::import {

using ir::Flag;
using ir::FloatPredicate;
using ir::Op;
using ir::Type;
using ir::Value;
using source::Opcode;

namespace {

/// The type in which arithmetic on an LLVM float type is done.
Type arithmetic_type(const TypeInfo& type) {
  return type.width == 64 ? Type::b64 : type.width == 32 || type.scalar == TypeKind::bfloat ? Type::b32 : Type::b16;
}

unsigned arity(Op op) { return info(op).operand_count; }

FloatPredicate predicate_named(std::string_view name) {
  constexpr std::array<std::string_view, 15> names{"false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord",
                                                   "uno",   "ueq", "ugt", "uge", "ult", "ule", "une"};
  return static_cast<FloatPredicate>(std::find(names.begin(), names.end(), name) - names.begin());
}

}  // namespace

Flag Lowering::float_flags(const Node& inst) const {
  Flag flags = (inst.flags & ~Flag::nsw) | function_float_flags_;
  if (plan_.request.options.fp_contract == FpContract::off) flags &= ~Flag::contract;
  const ModeWrites writes = plan_.globals[index_].mode_writes;
  if (writes == ModeWrites::none) return flags;
  if (writes == ModeWrites::all || (types_[inst.type].is_float() && types_[inst.type].width == 16))
    flags |= Flag::reads_mode;
  if (inst.opcode == Opcode::call && inst.operand_count >= 2) {
    const std::string_view exceptions = metadata_text(operand(inst, inst.operand_count - 2));
    if (exceptions == "fpexcept.strict") flags |= Flag::may_raise;
  }
  return flags;
}

Value Lowering::real(Part part, const TypeInfo& type) {
  if (type.scalar != TypeKind::bfloat) return packer_.real(part);
  if (part.is_undefined() || part.offset % 32 != 16) return b_.shl_imm(packer_.bits(part), 16);
  return b_.and_imm(packer_.bits({part.value, static_cast<uint16_t>(part.offset - 16), 32}), 0xffff0000);
}

Value Lowering::convert_real(Value value, Type to, Flag flags) {
  return b_.type(value) == to ? value : b_.convert(Op::fconvert, to, value, flags);
}

Part Lowering::round_real(Value value, const TypeInfo& type, Flag flags) {
  if (type.scalar != TypeKind::bfloat) return low_bits(convert_real(value, arithmetic_type(type), flags), type.width);
  const ir::ModeRegister mode = mode_register();
  const bool is_double = b_.type(value) == Type::b64;
  // `to_bfloat` rounds to nearest, and may read a denormal as zero.
  if (mode.may_keep_only_results(Type::b32) || (is_double && mode.denormals(Type::b32) != ir::keeps_denormals))
    return round_to_bfloat(value, mode.read(ir::mode_field::rounding_f32), flags);
  const Value single = is_double ? ir::round_to_odd_float(b_, value, flags) : convert_real(value, Type::b32, flags);
  return low_bits(b_.convert(Op::to_bfloat, Type::b16, single, flags), 16);
}

Part Lowering::round_to_bfloat(Value value, Value direction, Flag flags) {
  const auto narrow = [&](Flag pin) { return ir::round_to_odd_float(b_, value, flags | pin); };
  const Value single = b_.type(value) == Type::b64
                           ? mode_register().with(ir::mode_field::denormals_f32, b_.b32(ir::keeps_denormals), narrow)
                           : convert_real(value, Type::b32, flags);
  return low_bits(ir::round_bits_to_bfloat(b_, single, direction, flags), 16);
}

/// A float's own rounding may land on a bfloat's tie.
Value Lowering::bfloat_fma(std::array<Value, 3> args, Flag flags) {
  const ir::ModeRegister mode = mode_register();
  for (Value& arg : args) arg = mode.as_input(arg);
  return mode.with(ir::mode_field::denormals_f32, b_.b32(ir::keeps_denormals), [&](Flag pin) {
    return ir::fma_to_odd(b_, args[0], args[1], args[2], (flags & (Flag::reads_mode | Flag::may_raise)) | pin);
  });
}

/// `rint`.
Value Lowering::round_in_mode(Value x, Flag flags) {
  return writes_mode() ? ir::round_in_mode(b_, x, flags) : b_.unary(Op::round_even, x, flags);
}

Parts Lowering::float_operation(Op op, const Node& inst) {
  std::array<Parts, 3> args;
  for (unsigned i = 0; i < arity(op); ++i) args[i] = parts(inst, i);
  return float_operation(op, inst, std::span(args).first(arity(op)));
}

/// `fneg`, `fabs` and `copysign` of 16-bit floats, two at a time.
Parts Lowering::sign_operation(Op op, const TypeInfo& type, std::span<const Parts> args) {
  constexpr uint32_t signs = 0x80008000;
  return each_group(type, 2, [&](unsigned first, unsigned count) {
    const Value x = packer_.pack(args[0].subspan(first, count));
    if (op == Op::fneg)
      return type.scalar == TypeKind::bfloat ? b_.bit_xor(x, b_.b32(signs)) : b_.unary(Op::pk_fneg, x);
    const Value size = b_.and_imm(x, ~signs);
    return op == Op::fabs ? size : b_.bit_or(size, b_.and_imm(packer_.pack(args[1].subspan(first, count)), signs));
  });
}

Parts Lowering::packed_float_operation(Op op, const TypeInfo& type, std::span<const Parts> args, Flag flags) {
  const Op packed = op == Op::fmul   ? Op::pk_fmul
                    : op == Op::fma  ? Op::pk_fma
                    : op == Op::fmin ? Op::pk_fmin
                    : op == Op::fmax ? Op::pk_fmax
                                     : Op::pk_fadd;
  return each_group(type, 2, [&](unsigned first, unsigned count) {
    std::array<Value, 3> values{};
    for (size_t i = 0; i < args.size(); ++i) {
      const Parts pair = args[i].subspan(first, count);
      if (count == 1) {
        values[i] = packer_.real(pair[0]);
      } else if (op != Op::fsub || i == 0) {
        values[i] = packer_.pack(pair);
      } else if (type.width == 16) {
        values[i] = b_.unary(Op::pk_fneg, packer_.pack(pair));
      } else {
        const Value low = b_.unary(Op::fneg, packer_.real(pair[0]));
        values[i] = b_.concat(low, b_.unary(Op::fneg, packer_.real(pair[1])));
      }
    }
    return b_.op(count == 1 ? op : packed, b_.type(values[0]), std::span(values).first(args.size()), 0, flags);
  });
}

Parts Lowering::float_operation(Op op, const Node& inst, std::span<const Parts> args) {
  const TypeInfo& type = type_of(operand(inst, 0));
  const bool is_bfloat = type.scalar == TypeKind::bfloat;
  const bool is_sign = op == Op::fneg || op == Op::fabs || op == Op::copysign;
  if (is_sign && type.width == 16 && (type.count > 1 || is_bfloat)) return sign_operation(op, type, args);
  const Flag flags = is_sign ? float_flags(inst) & ~Flag::reads_mode : float_flags(inst);
  if (type.count > 1 && !is_bfloat) {
    const bool is_basic = op == Op::fadd || op == Op::fsub || op == Op::fmul || op == Op::fma;
    if (type.width == 16 ? is_basic || op == Op::fmin || op == Op::fmax
                         : type.width == 32 && is_basic && has_packed_f32_) {
      return packed_float_operation(op, type, args, flags);
    }
  }
  if (type.width == 64 && has_trait(op, ir::Trait::elementary)) refuse_without_library(inst);
  uint32_t half_ulps = 0;
  if (op == Op::fdiv || op == Op::fsqrt) {
    const std::span<const source::MetadataId> accuracy =
        source_.members(source_.attachment(inst, source::Attachment::fpmath));
    const float ulps = accuracy.empty() ? 0 : std::bit_cast<float>(static_cast<uint32_t>(source_.number(accuracy[0])));
    if (ulps > 0) half_ulps = static_cast<uint32_t>(2 * std::min(ulps, 1e6F));
  }
  return each_lane(type, [&](unsigned lane) {
    std::array<Value, 3> values{};
    for (size_t i = 0; i < args.size(); ++i) {
      if (op != Op::ldexp || i == 0) {
        values[i] = real(args[i][lane], type);
        continue;
      }
      values[i] = packer_.sign_extended(args[i][lane]);
      if (b_.type(values[i]) == Type::b64) {
        values[i] =
            b_.low(b_.binary(Op::smax, b_.binary(Op::smin, values[i], b_.b64(65536)), b_.b64(-uint64_t{65536})));
      }
    }
    if (op == Op::frexp_exponent) return low_bits(b_.convert(op, Type::b32, values[0], flags), types_[inst.type].width);
    if (op == Op::fma && is_bfloat && !has_any(flags, Flag::approximate))
      return round_real(bfloat_fma(values, flags), type, flags);
    return round_real(b_.op(op, arithmetic_type(type), std::span(values).first(args.size()), half_ulps, flags), type,
                      flags);
  });
}

Parts Lowering::compare_floats(FloatPredicate predicate, const Node& inst) {
  const TypeInfo& from = type_of(operand(inst, 0));
  const Parts a = parts(inst, 0);
  const Parts b = parts(inst, 1);
  const Flag flags = float_flags(inst);
  return each_lane(types_[inst.type], [&](unsigned i) {
    const Value x = real(a[i], from);
    return low_bits(b_.fcmp(predicate, x, real(b[i], from), flags), 1);
  });
}

Parts Lowering::float_cast(Opcode opcode, const Node& inst, bool saturate) {
  const TypeInfo& from = type_of(operand(inst, 0));
  const TypeInfo& to = types_[inst.type];
  const Parts value = parts(inst, 0);
  const Flag flags = float_flags(inst);
  return each_lane(to, [&](unsigned i) {
    if (opcode == Opcode::fptosi || opcode == Opcode::fptoui) {
      return integers_.from_float(real(value[i], from), to.width, opcode == Opcode::fptosi, saturate,
                                  saturate ? flags : flags | Flag::nsw);
    }
    if (opcode == Opcode::fptrunc || opcode == Opcode::fpext) {
      // Between float and bfloat there may be no instruction that flushes the operand.
      const bool moves_bits = arithmetic_type(from) == Type::b32 && arithmetic_type(to) == Type::b32;
      const bool may_flush = from.scalar != TypeKind::bfloat || may_flush_bfloat_inputs();
      const Value x = real(value[i], from);
      return packer_.one(round_real(moves_bits && may_flush ? mode_register().as_input(x) : x, to, flags));
    }
    const Parts integer = element(value, from, i);
    const bool is_signed = opcode == Opcode::sitofp;
    const Value result = to.scalar == TypeKind::bfloat
                             ? integers_.to_odd_float(integer, is_signed, flags)
                             : integers_.to_float(integer, arithmetic_type(to), is_signed, flags);
    return packer_.one(round_real(result, to, flags));
  });
}

Parts Lowering::reduce_floats(Op op, const Node& call) {
  const TypeInfo& type = types_[call.type];
  const Parts list = op == Op::fadd || op == Op::fmul ? join(parts(call, 0), parts(call, 1)) : parts(call, 0);
  const Flag flags = float_flags(call);
  Part result = list[0];
  for (const Part& next : list.subspan(1)) {
    const Value so_far = real(result, type);
    result = round_real(b_.binary(op, so_far, real(next, type), flags), type, flags);
  }
  return packer_.one(result);
}

Parts Lowering::power(const Node& call, bool of_integer) {
  const TypeInfo& type = types_[call.type];
  const Flag flags = float_flags(call);
  const Parts bases = parts(call, 0);
  const Parts exponents = parts(call, 1);
  if (!of_integer && type.width == 64) refuse_without_library(call);
  return each_lane(type, [&](unsigned lane) {
    const Type work = type.width == 64 ? Type::b64 : Type::b32;
    const Value base = convert_real(real(bases[lane], type), work, flags);
    if (!of_integer) {
      const Value exponent = convert_real(real(exponents[lane], type), work, flags);
      const bool is_precise = type.width == 32 && !has_any(flags, Flag::approximate);
      return round_real(real_power(b_, base, exponent, is_precise, flags), type, flags);
    }
    const Value exponent =
        packer_.bits(integers_.resize(exponents.subspan(exponents.size() == 1 ? 0 : lane, 1), 32, true)[0]);
    return round_real(integer_power(b_, base, exponent, flags), type, flags);
  });
}

Parts Lowering::float_intrinsic(const Callee& callee, const Node& call) {
  const auto op = static_cast<Op>(callee.detail);
  const TypeInfo& from = type_of(operand(call, 0));
  const TypeInfo& to = types_[call.type];
  const Flag flags = float_flags(call);
  const auto map = [&](const TypeInfo& type, const auto& make) {
    const Parts x = parts(call, 0);
    return each_lane(type, [&](unsigned i) { return make(real(x[i], from)); });
  };
  switch (callee.kind) {
    case Builtin::float_operation: return float_operation(op, call);
    case Builtin::reduce_floats: return reduce_floats(op, call);
    case Builtin::multiply_add:
      if (plan_.request.options.fp_contract != FpContract::off) return float_operation(Op::fma, call);
      return float_operation(Op::fadd, call, std::array{float_operation(Op::fmul, call), parts(call, 2)});
    case Builtin::arithmetic_fence: {
      Values registers;
      to_registers(call.type, parts(call, 0), false, registers);
      for (Value& value : registers) value = b_.unary(Op::arithmetic_fence, value);
      std::span<const Value> fenced = registers;
      return from_registers(call.type, fenced);
    }
    case Builtin::round_in_mode:
      return map(to, [&](Value x) { return round_real(round_in_mode(x, flags), to, flags); });
    case Builtin::round_to_integer:
      return map(to, [&](Value x) {
        const Value whole = op == Op::round_even ? round_in_mode(x, flags) : b_.unary(op, x, flags);
        return integers_.from_float(whole, to.width, true, false, flags);
      });
    case Builtin::number_extremum: {  // Quiet operands make a signalling NaN lose too.
      std::array args{parts(call, 0), parts(call, 1)};
      if (!has_any(flags, Flag::no_nans) && info_.mode.ieee && target_.has(isa::Feature::ieee_mode)) {
        for (Parts& arg : args) arg = float_operation(Op::fcanonicalize, call, std::array{arg});
      }
      return float_operation(op, call, args);
    }
    case Builtin::float_cast: return float_cast(static_cast<Opcode>(callee.detail), call);
    case Builtin::saturate_to_integer:
      return float_cast(callee.detail != 0 ? Opcode::fptosi : Opcode::fptoui, call, true);
    case Builtin::float_compare: return compare_floats(predicate_named(metadata_text(operand(call, 2))), call);
    case Builtin::float_class:
      return map(to, [&](Value x) { return low_bits(b_.op(Op::fclass, Type::b1, {x, dword(call, 1)}), 1); });
    case Builtin::frexp: {
      const Parts mantissas = float_operation(Op::frexp_mantissa, call);
      const TypeInfo& integer = types_[types_.member(call.type, 1).type];
      return join(mantissas, map(integer, [&](Value x) {
                    const Part exponent = low_bits(b_.convert(Op::frexp_exponent, Type::b32, x, flags), 32);
                    return integers_.resize(packer_.one(exponent), integer.width, true);
                  }));
    }
    case Builtin::modf: {
      const Parts fractions = map(from, [&](Value x) {
        const Value whole = b_.unary(Op::ftrunc, x, flags);
        const Value rest = b_.binary(Op::fsub, x, whole, flags);
        const Value size = b_.select(b_.fcmp(FloatPredicate::oeq, x, whole, flags), b_.constant(b_.type(x), 0), rest);
        return round_real(b_.binary(Op::copysign, size, x), from, flags);
      });
      return join(fractions, float_operation(Op::ftrunc, call));
    }
    case Builtin::sincos: {
      const Parts sines = float_operation(Op::sin, call);
      return join(sines, float_operation(Op::cos, call));
    }
    case Builtin::power:
    case Builtin::power_of_integer: return power(call, callee.kind == Builtin::power_of_integer);
    case Builtin::div_scale: {
      const Value numerator = real(parts(call, 0)[0], from);
      const Value denominator = real(parts(call, 1)[0], from);
      const Value scaled =
          b_.ternary(Op::div_scale, immediate(call, 2) != 0 ? numerator : denominator, denominator, numerator, flags);
      return packer_.copy(
          std::array{low_bits(scaled, from.width), low_bits(b_.convert(Op::div_scale_flag, Type::b1, scaled), 1)});
    }
    case Builtin::div_fmas: {
      std::array<Value, 4> args{};
      for (unsigned i = 0; i < args.size(); ++i) args[i] = intrinsic_argument(operand(call, i));
      return packer_.one(low_bits(b_.op(Op::div_fmas, arithmetic_type(to), args, 0, flags), to.width));
    }
    case Builtin::truncate_with_rounding: return truncate_with_rounding(call);
    case Builtin::half_to_float: return packer_.one(round_real(packer_.real(parts(call, 0)[0]), to, flags));
    default: return packer_.one(round_real(real(parts(call, 0)[0], from), types_[half_type], flags));
  }
}

}  // namespace comber::import

#include "import/lower/float_arithmetic.h"

#include <algorithm>
#include <bit>

#include "import/lower/power.h"
#include "import/lower/registers.h"
#include "isa/features.h"

namespace comber::import {

using ir::Flag;
using ir::FloatPredicate;
using ir::Op;
using ir::Type;
using ir::Value;
using source::Opcode;

namespace {

unsigned arity(Op op) { return info(op).operand_count; }

FloatPredicate predicate_named(std::string_view name) {
  constexpr std::array<std::string_view, 15> names{"false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord",
                                                   "uno",   "ueq", "ugt", "uge", "ult", "ule", "une"};
  return static_cast<FloatPredicate>(std::find(names.begin(), names.end(), name) - names.begin());
}

/// `fneg`, `fabs` and `copysign` of 16-bit floats, two at a time.
Parts sign_operation(Context& cx, Op op, const TypeInfo& type, std::span<const Parts> args) {
  constexpr uint32_t signs = 0x80008000;
  return cx.packer.each_group(type, 2, [&](unsigned first, unsigned count) {
    const Value x = cx.packer.pack(args[0].subspan(first, count));
    if (op == Op::fneg)
      return type.scalar == TypeKind::bfloat ? cx.b.bit_xor(x, cx.b.b32(signs)) : cx.b.unary(Op::pk_fneg, x);
    const Value size = cx.b.and_imm(x, ~signs);
    return op == Op::fabs ? size
                          : cx.b.bit_or(size, cx.b.and_imm(cx.packer.pack(args[1].subspan(first, count)), signs));
  });
}

Parts packed_float_operation(Context& cx, Op op, const TypeInfo& type, std::span<const Parts> args, Flag flags) {
  const Op packed = op == Op::fmul   ? Op::pk_fmul
                    : op == Op::fma  ? Op::pk_fma
                    : op == Op::fmin ? Op::pk_fmin
                    : op == Op::fmax ? Op::pk_fmax
                                     : Op::pk_fadd;
  return cx.packer.each_group(type, 2, [&](unsigned first, unsigned count) {
    std::array<Value, 3> values{};
    for (size_t i = 0; i < args.size(); ++i) {
      const Parts pair = args[i].subspan(first, count);
      if (count == 1) {
        values[i] = cx.packer.real(pair[0]);
      } else if (op != Op::fsub || i == 0) {
        values[i] = cx.packer.pack(pair);
      } else if (type.width == 16) {
        values[i] = cx.b.unary(Op::pk_fneg, cx.packer.pack(pair));
      } else {
        const Value low = cx.b.unary(Op::fneg, cx.packer.real(pair[0]));
        values[i] = cx.b.concat(low, cx.b.unary(Op::fneg, cx.packer.real(pair[1])));
      }
    }
    return cx.b.op(count == 1 ? op : packed, cx.b.type(values[0]), std::span(values).first(args.size()), 0, flags);
  });
}

Parts float_operation(Context& cx, Floats& floats, Op op, const Node& inst, std::span<const Parts> args) {
  const TypeInfo& type = cx.operand_type(inst, 0);
  const bool is_bfloat = type.scalar == TypeKind::bfloat;
  const bool is_sign = op == Op::fneg || op == Op::fabs || op == Op::copysign;
  if (is_sign && type.width == 16 && (type.count > 1 || is_bfloat)) return sign_operation(cx, op, type, args);
  const Flag flags = is_sign ? floats.flags_of(inst) & ~Flag::reads_mode : floats.flags_of(inst);
  if (type.count > 1 && !is_bfloat) {
    const bool is_basic = op == Op::fadd || op == Op::fsub || op == Op::fmul || op == Op::fma;
    if (type.width == 16 ? is_basic || op == Op::fmin || op == Op::fmax
                         : type.width == 32 && is_basic && floats.has_packed_f32()) {
      return packed_float_operation(cx, op, type, args, flags);
    }
  }
  if (type.width == 64 && has_trait(op, ir::Trait::elementary)) cx.refuse_without_library(inst);
  uint32_t half_ulps = 0;
  if (op == Op::fdiv || op == Op::fsqrt) {
    const std::span<const source::MetadataId> accuracy =
        cx.source.members(cx.source.attachment(inst, source::Attachment::fpmath));
    const float ulps =
        accuracy.empty() ? 0 : std::bit_cast<float>(static_cast<uint32_t>(cx.source.number(accuracy[0])));
    if (ulps > 0) half_ulps = static_cast<uint32_t>(2 * std::min(ulps, 1e6F));
  }
  return cx.packer.each_lane(type, [&](unsigned lane) {
    std::array<Value, 3> values{};
    for (size_t i = 0; i < args.size(); ++i) {
      if (op != Op::ldexp || i == 0) {
        values[i] = floats.real(args[i][lane], type);
        continue;
      }
      values[i] = cx.packer.sign_extended(args[i][lane]);
      if (cx.b.type(values[i]) == Type::b64) {
        values[i] = cx.b.low(
            cx.b.binary(Op::smax, cx.b.binary(Op::smin, values[i], cx.b.b64(65536)), cx.b.b64(-uint64_t{65536})));
      }
    }
    if (op == Op::frexp_exponent)
      return low_bits(cx.b.convert(op, Type::b32, values[0], flags), cx.types[inst.type].width);
    if (op == Op::fma && is_bfloat && !has_any(flags, Flag::approximate))
      return floats.round_real(floats.bfloat_fma(values, flags), type, flags);
    return floats.round_real(cx.b.op(op, arithmetic_type(type), std::span(values).first(args.size()), half_ulps, flags),
                             type, flags);
  });
}

Parts reduce_floats(Context& cx, Floats& floats, Op op, const Node& call) {
  const TypeInfo& type = cx.types[call.type];
  const Parts list =
      op == Op::fadd || op == Op::fmul ? cx.packer.join(cx.parts(call, 0), cx.parts(call, 1)) : cx.parts(call, 0);
  const Flag flags = floats.flags_of(call);
  Part result = list[0];
  for (const Part& next : list.subspan(1)) {
    const Value so_far = floats.real(result, type);
    result = floats.round_real(cx.b.binary(op, so_far, floats.real(next, type), flags), type, flags);
  }
  return cx.packer.one(result);
}

Parts power(Context& cx, Floats& floats, const Node& call, bool of_integer) {
  const TypeInfo& type = cx.types[call.type];
  const Flag flags = floats.flags_of(call);
  const Parts bases = cx.parts(call, 0);
  const Parts exponents = cx.parts(call, 1);
  if (!of_integer && type.width == 64) cx.refuse_without_library(call);
  return cx.packer.each_lane(type, [&](unsigned lane) {
    const Type work = type.width == 64 ? Type::b64 : Type::b32;
    const Value base = floats.convert_real(floats.real(bases[lane], type), work, flags);
    if (!of_integer) {
      const Value exponent = floats.convert_real(floats.real(exponents[lane], type), work, flags);
      const bool is_precise = type.width == 32 && !has_any(flags, Flag::approximate);
      return floats.round_real(real_power(cx.b, base, exponent, is_precise, flags), type, flags);
    }
    const Value exponent =
        cx.packer.bits(cx.integers.resize(exponents.subspan(exponents.size() == 1 ? 0 : lane, 1), 32, true)[0]);
    return floats.round_real(integer_power(cx.b, base, exponent, flags), type, flags);
  });
}

Parts truncate_with_rounding(Context& cx, Floats& floats, const Node& call) {
  constexpr std::array<std::string_view, 4> names{"round.tonearest", "round.upward", "round.downward",
                                                  "round.towardzero"};  // In the order of ir::Direction.
  const std::string_view name = cx.metadata_text(cx.operand(call, 1));
  const auto direction = static_cast<uint32_t>(std::ranges::find(names, name) - names.begin());
  if (direction == names.size()) fail("'{}' cannot round as '{}'", cx.callee_name(call), name);
  const TypeInfo& from = cx.operand_type(call, 0);
  const TypeInfo& to = cx.types[call.type];
  const Parts values = cx.parts(call, 0);
  const Flag flags = floats.flags_of(call) & Flag::reads_mode;
  if (to.scalar == TypeKind::bfloat) {
    return cx.packer.each_lane(to, [&](unsigned lane) {
      return floats.round_to_bfloat(floats.mode_register().as_input(floats.real(values[lane], from)),
                                    cx.b.b32(direction), flags);
    });
  }
  return floats.mode_register().with(ir::mode_field::rounding, cx.b.b32(direction << 2 | direction), [&](Flag pin) {
    return cx.packer.each_lane(
        to, [&](unsigned lane) { return floats.round_real(floats.real(values[lane], from), to, flags | pin); });
  });
}

}  // namespace

Parts float_operation(Context& cx, Floats& floats, Op op, const Node& inst) {
  std::array<Parts, 3> args;
  for (unsigned i = 0; i < arity(op); ++i) args[i] = cx.parts(inst, i);
  return float_operation(cx, floats, op, inst, std::span(args).first(arity(op)));
}

Parts compare_floats(Context& cx, Floats& floats, FloatPredicate predicate, const Node& inst) {
  const TypeInfo& from = cx.operand_type(inst, 0);
  const Parts a = cx.parts(inst, 0);
  const Parts b = cx.parts(inst, 1);
  const Flag flags = floats.flags_of(inst);
  return cx.packer.each_lane(cx.types[inst.type], [&](unsigned i) {
    const Value x = floats.real(a[i], from);
    return low_bits(cx.b.fcmp(predicate, x, floats.real(b[i], from), flags), 1);
  });
}

Parts float_cast(Context& cx, Floats& floats, Opcode opcode, const Node& inst, bool saturate) {
  const TypeInfo& from = cx.operand_type(inst, 0);
  const TypeInfo& to = cx.types[inst.type];
  const Parts value = cx.parts(inst, 0);
  const Flag flags = floats.flags_of(inst);
  return cx.packer.each_lane(to, [&](unsigned i) {
    if (opcode == Opcode::fptosi || opcode == Opcode::fptoui) {
      return cx.integers.from_float(floats.real(value[i], from), to.width, opcode == Opcode::fptosi, saturate,
                                    saturate ? flags : flags | Flag::nsw);
    }
    if (opcode == Opcode::fptrunc || opcode == Opcode::fpext) {
      // Between float and bfloat there may be no instruction that flushes the operand.
      const bool moves_bits = arithmetic_type(from) == Type::b32 && arithmetic_type(to) == Type::b32;
      const bool may_flush = from.scalar != TypeKind::bfloat || floats.may_flush_bfloat_inputs();
      const Value x = floats.real(value[i], from);
      return cx.packer.one(
          floats.round_real(moves_bits && may_flush ? floats.mode_register().as_input(x) : x, to, flags));
    }
    const Parts integer = element(value, from, i);
    const bool is_signed = opcode == Opcode::sitofp;
    const Value result = to.scalar == TypeKind::bfloat
                             ? cx.integers.to_odd_float(integer, is_signed, flags)
                             : cx.integers.to_float(integer, arithmetic_type(to), is_signed, flags);
    return cx.packer.one(floats.round_real(result, to, flags));
  });
}

Parts float_intrinsic(Context& cx, Floats& floats, const Callee& callee, const Node& call) {
  const auto op = static_cast<Op>(callee.detail);
  const TypeInfo& from = cx.operand_type(call, 0);
  const TypeInfo& to = cx.types[call.type];
  const Flag flags = floats.flags_of(call);
  const auto map = [&](const TypeInfo& type, const auto& make) {
    const Parts x = cx.parts(call, 0);
    return cx.packer.each_lane(type, [&](unsigned i) { return make(floats.real(x[i], from)); });
  };
  switch (callee.kind) {
    case Builtin::float_operation: return float_operation(cx, floats, op, call);
    case Builtin::reduce_floats: return reduce_floats(cx, floats, op, call);
    case Builtin::multiply_add:
      if (cx.plan.request.options.fp_contract != FpContract::off) return float_operation(cx, floats, Op::fma, call);
      return float_operation(cx, floats, Op::fadd, call,
                             std::array{float_operation(cx, floats, Op::fmul, call), cx.parts(call, 2)});
    case Builtin::arithmetic_fence: {
      Values registers;
      to_registers(cx, call.type, cx.parts(call, 0), false, registers);
      for (Value& value : registers) value = cx.b.unary(Op::arithmetic_fence, value);
      std::span<const Value> fenced = registers;
      return from_registers(cx, call.type, fenced);
    }
    case Builtin::round_in_mode:
      return map(to, [&](Value x) { return floats.round_real(floats.round_in_mode(x, flags), to, flags); });
    case Builtin::round_to_integer:
      return map(to, [&](Value x) {
        const Value whole = op == Op::round_even ? floats.round_in_mode(x, flags) : cx.b.unary(op, x, flags);
        return cx.integers.from_float(whole, to.width, true, false, flags);
      });
    case Builtin::number_extremum: {  // Quiet operands make a signalling NaN lose too.
      std::array args{cx.parts(call, 0), cx.parts(call, 1)};
      if (!has_any(flags, Flag::no_nans) && cx.info.mode.ieee && cx.target.has(isa::Feature::ieee_mode)) {
        for (Parts& arg : args) arg = float_operation(cx, floats, Op::fcanonicalize, call, std::array{arg});
      }
      return float_operation(cx, floats, op, call, args);
    }
    case Builtin::float_cast: return float_cast(cx, floats, static_cast<Opcode>(callee.detail), call);
    case Builtin::saturate_to_integer:
      return float_cast(cx, floats, callee.detail != 0 ? Opcode::fptosi : Opcode::fptoui, call, true);
    case Builtin::float_compare:
      return compare_floats(cx, floats, predicate_named(cx.metadata_text(cx.operand(call, 2))), call);
    case Builtin::float_class:
      return map(to, [&](Value x) { return low_bits(cx.b.op(Op::fclass, Type::b1, {x, cx.dword(call, 1)}), 1); });
    case Builtin::frexp: {
      const Parts mantissas = float_operation(cx, floats, Op::frexp_mantissa, call);
      const TypeInfo& integer = cx.types[cx.types.member(call.type, 1).type];
      return cx.packer.join(mantissas, map(integer, [&](Value x) {
                              const Part exponent = low_bits(cx.b.convert(Op::frexp_exponent, Type::b32, x, flags), 32);
                              return cx.integers.resize(cx.packer.one(exponent), integer.width, true);
                            }));
    }
    case Builtin::modf: {
      const Parts fractions = map(from, [&](Value x) {
        const Value whole = cx.b.unary(Op::ftrunc, x, flags);
        const Value rest = cx.b.binary(Op::fsub, x, whole, flags);
        const Value size =
            cx.b.select(cx.b.fcmp(FloatPredicate::oeq, x, whole, flags), cx.b.constant(cx.b.type(x), 0), rest);
        return floats.round_real(cx.b.binary(Op::copysign, size, x), from, flags);
      });
      return cx.packer.join(fractions, float_operation(cx, floats, Op::ftrunc, call));
    }
    case Builtin::sincos: {
      const Parts sines = float_operation(cx, floats, Op::sin, call);
      return cx.packer.join(sines, float_operation(cx, floats, Op::cos, call));
    }
    case Builtin::power:
    case Builtin::power_of_integer: return power(cx, floats, call, callee.kind == Builtin::power_of_integer);
    case Builtin::div_scale: {
      const Value numerator = floats.real(cx.parts(call, 0)[0], from);
      const Value denominator = floats.real(cx.parts(call, 1)[0], from);
      const Value scaled = cx.b.ternary(Op::div_scale, cx.immediate(call, 2) != 0 ? numerator : denominator,
                                        denominator, numerator, flags);
      return cx.packer.copy(
          std::array{low_bits(scaled, from.width), low_bits(cx.b.convert(Op::div_scale_flag, Type::b1, scaled), 1)});
    }
    case Builtin::div_fmas: {
      std::array<Value, 4> args{};
      for (unsigned i = 0; i < args.size(); ++i) args[i] = intrinsic_argument(cx, cx.operand(call, i));
      return cx.packer.one(low_bits(cx.b.op(Op::div_fmas, arithmetic_type(to), args, 0, flags), to.width));
    }
    case Builtin::truncate_with_rounding: return truncate_with_rounding(cx, floats, call);
    case Builtin::half_to_float:
      return cx.packer.one(floats.round_real(cx.packer.real(cx.parts(call, 0)[0]), to, flags));
    default:
      return cx.packer.one(floats.round_real(floats.real(cx.parts(call, 0)[0], from), cx.types[half_type], flags));
  }
}

}  // namespace comber::import

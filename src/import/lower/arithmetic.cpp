#include "import/lower/arithmetic.h"

#include <algorithm>

#include "import/lower/bit_count.h"
#include "import/lower/registers.h"
#include "ir/properties.h"

namespace comber::import {

using ir::IntPredicate;
using ir::Op;
using ir::Type;
using ir::Value;
using source::Opcode;

namespace {

/// The operation on whole dwords that does `op` to each element of a packed vector, or `undef`.
Op packed_op(Op op, unsigned width) {
  if (op == Op::bit_and || op == Op::bit_or || op == Op::bit_xor) return width == 8 || width == 16 ? op : Op::undef;
  constexpr std::array<std::pair<Op, Op>, 14> pairs{{{Op::add, Op::pk_add},
                                                     {Op::sub, Op::pk_sub},
                                                     {Op::mul, Op::pk_mul},
                                                     {Op::shl, Op::pk_shl},
                                                     {Op::lshr, Op::pk_lshr},
                                                     {Op::ashr, Op::pk_ashr},
                                                     {Op::smin, Op::pk_smin},
                                                     {Op::smax, Op::pk_smax},
                                                     {Op::umin, Op::pk_umin},
                                                     {Op::umax, Op::pk_umax},
                                                     {Op::uadd_sat, Op::pk_uadd_sat},
                                                     {Op::usub_sat, Op::pk_usub_sat},
                                                     {Op::sadd_sat, Op::pk_sadd_sat},
                                                     {Op::ssub_sat, Op::pk_ssub_sat}}};
  for (const auto& [scalar, packed] : pairs) {
    if (scalar == op && width == 16) return packed;
  }
  return Op::undef;
}

/// Of a pointer, only the address is compared: a descriptor's base, or a buffer pointer's offset.
unsigned compared_width(const TypeInfo& type) {
  if (type.kind != TypeKind::pointer || type.width <= 64) return type.width;
  return type.address_space == address_space::buffer_resource ? 48 : 32;
}

/// What `a P b ? a : b` computes, or `undef`.
Op extreme_of(IntPredicate predicate) {
  using enum IntPredicate;
  if (predicate == slt || predicate == sle) return Op::smin;
  if (predicate == sgt || predicate == sge) return Op::smax;
  if (predicate == ult || predicate == ule) return Op::umin;
  return predicate == ugt || predicate == uge ? Op::umax : Op::undef;
}

Parts reduce_integers(Context& cx, Op op, const Node& call) {
  const TypeInfo& type = cx.operand_type(call, 0);
  const Parts vector = cx.parts(call, 0);
  Parts result = element(vector, type, 0);
  for (unsigned i = 1; i < type.lanes(); ++i) result = cx.integers.binary(op, result, element(vector, type, i));
  return result;
}

Parts with_overflow(Context& cx, Op op, bool is_signed, const Node& call) {
  const TypeInfo& type = cx.operand_type(call, 0);
  const Parts a = cx.packer.frozen(cx.parts(call, 0));
  const Parts b = cx.packer.frozen(cx.parts(call, 1));
  const Parts result = cx.packer.each_lane(
      type, [&](unsigned i) { return cx.integers.binary(op, element(a, type, i), element(b, type, i)); });
  return cx.packer.join(result, cx.packer.each_lane(cx.types[cx.types.member(call.type, 1).type], [&](unsigned i) {
    return low_bits(
        cx.integers.overflows(op, is_signed, element(a, type, i), element(b, type, i), element(result, type, i)), 1);
  }));
}

}  // namespace

Parts integer_binary(Context& cx, Op op, const Node& inst, unsigned first_operand) {
  const TypeInfo& type = cx.types[inst.type];
  const Parts a = cx.parts(inst, first_operand);
  const Parts b = cx.parts(inst, first_operand + 1);
  if (inst.opcode == Opcode::lshr && type.count == 1) {
    if (const auto counted = counted_value(cx.source, cx.global, inst, type.width))
      return cx.integers.from_unsigned(cx.integers.count_bits(Op::popcount, cx.parts(*counted), true), type.width);
  }
  if (type.count == 1) return cx.integers.binary(op, a, b, inst.flags);
  if (const Op packed = packed_op(op, type.width); packed != Op::undef) {
    return cx.packer.each_group(type, 32 / type.width, [&](unsigned first, unsigned count) {
      const Value x = cx.packer.pack(a.subspan(first, count));
      return cx.b.binary(packed, x, cx.packer.pack(b.subspan(first, count)));
    });
  }
  return cx.packer.each_lane(
      type, [&](unsigned i) { return cx.integers.binary(op, element(a, type, i), element(b, type, i), inst.flags); });
}

Parts compare_integers(Context& cx, const Node& inst) {
  const TypeInfo& from = cx.operand_type(inst, 0);
  const Parts a = cx.parts(inst, 0);
  const Parts b = cx.parts(inst, 1);
  const unsigned width = compared_width(from.kind == TypeKind::vector ? cx.types[from.element] : from);
  return cx.packer.each_lane(cx.types[inst.type], [&](unsigned i) {
    const auto compared = [&](Parts value) { return cx.integers.resize(element(value, from, i), width, false); };
    const Parts left = compared(a);
    return low_bits(cx.integers.compare(static_cast<IntPredicate>(inst.detail), left, compared(b)), 1);
  });
}

Lowered lower_select(Context& cx, const Node& inst) {
  const Parts condition = cx.parts(inst, 0);
  const Parts a = cx.parts(inst, 1);
  const Parts b = cx.parts(inst, 2);
  const TypeInfo& type = cx.types[inst.type];
  // Once the halves are apart, no rule would find the packed minimum or maximum.
  if (const Node& test = cx.operand_node(inst, 0); type.width == 16 && type.count > 1 && test.opcode == Opcode::icmp) {
    const auto predicate = static_cast<IntPredicate>(test.detail);
    for (const unsigned left : {0U, 1U}) {
      const Op op = extreme_of(left == 0 ? predicate : ir::swapped(predicate));
      if (op != Op::undef && cx.operand(test, left) == cx.operand(inst, 1) &&
          cx.operand(test, 1 - left) == cx.operand(inst, 2))
        return integer_binary(cx, op, inst, 1);
    }
  }
  const auto choose = [&](Part test, TypeId of, Parts x, Parts y) {
    Values registers;
    to_registers(cx, of, x, false, registers);
    const size_t count = registers.size();
    to_registers(cx, of, y, false, registers);
    const Value holds = cx.packer.boolean(test);
    for (size_t i = 0; i < count; ++i)
      registers[i] = cx.b.select(holds, registers[i], registers[count + i], inst.flags);
    std::span<const Value> chosen = registers;
    return from_registers(cx, of, chosen);
  };
  OffsetRange range;
  if (type.kind == TypeKind::pointer) {
    const OffsetRange x = cx.range_of(cx.operand(inst, 1));
    const OffsetRange y = cx.range_of(cx.operand(inst, 2));
    if (x.is_known() && y.is_known()) range = {std::min(x.low, y.low), std::max(x.high, y.high)};
  }
  const auto differs = [&](const Part& test) {
    return test.value != condition[0].value || test.offset != condition[0].offset;
  };
  if (std::none_of(condition.begin(), condition.end(), differs)) return {choose(condition[0], inst.type, a, b), range};
  return cx.packer.each_lane(
      type, [&](unsigned i) { return choose(condition[i], type.element, element(a, type, i), element(b, type, i)); });
}

Parts integer_intrinsic(Context& cx, const Callee& callee, const Node& call) {
  const auto op = static_cast<Op>(callee.detail);
  const bool variant = callee.detail != 0;
  if (callee.kind == Builtin::integer_binary) return integer_binary(cx, op, call);
  if (callee.kind == Builtin::reduce_integers) return reduce_integers(cx, op, call);
  if (callee.kind == Builtin::signed_overflow || callee.kind == Builtin::unsigned_overflow) {
    return with_overflow(cx, op, callee.kind == Builtin::signed_overflow, call);
  }
  const TypeInfo& from = cx.operand_type(call, 0);
  const TypeInfo& to = cx.types[call.type];
  std::array<Parts, 3> args;
  for (unsigned i = 0; i + 1 < call.operand_count; ++i) args[i] = cx.parts(call, i);
  if (callee.kind == Builtin::absolute && to.width == 16 && to.count > 1) {
    return cx.packer.each_group(to, 2, [&](unsigned first, unsigned count) {
      const Value x = cx.packer.pack(args[0].subspan(first, count));
      return cx.b.binary(Op::pk_smax, x, cx.b.binary(Op::pk_sub, cx.b.b32(0), x));
    });
  }
  return cx.packer.each_lane(to, [&](unsigned lane) {
    const auto arg = [&](unsigned i) { return element(args[i], from, lane); };
    switch (callee.kind) {
      case Builtin::count_bits:
        return cx.integers.from_unsigned(
            cx.integers.count_bits(op, arg(0), op == Op::popcount || cx.immediate(call, 1) == 0), to.width);
      case Builtin::saturating_shift: return cx.integers.saturating_shift(arg(0), arg(1), variant);
      case Builtin::three_way_compare: {
        const Value less = cx.integers.compare(variant ? IntPredicate::slt : IntPredicate::ult, arg(0), arg(1));
        const Value differs = cx.b.zext(Type::b32, cx.integers.compare(IntPredicate::ne, arg(0), arg(1)));
        return cx.integers.resize(cx.packer.one(low_bits(cx.b.select(less, cx.b.b32(~0U), differs), 32)), to.width,
                                  true);
      }
      case Builtin::funnel_shift: return cx.integers.funnel_shift(arg(0), arg(1), arg(2), variant);
      case Builtin::fixed_product:
      case Builtin::fixed_quotient: {
        const auto scale = static_cast<unsigned>(std::min<uint64_t>(cx.immediate(call, 2), to.width));
        return cx.integers.fixed_point(arg(0), arg(1), scale,
                                       {.is_signed = (callee.detail & 1) != 0,
                                        .divides = callee.kind == Builtin::fixed_quotient,
                                        .saturates = (callee.detail & 2) != 0});
      }
      case Builtin::carryless_product: return cx.integers.carryless_product(arg(0), arg(1));
      case Builtin::absolute: return cx.integers.absolute(arg(0));
      case Builtin::swap_bytes: return cx.integers.swap_bytes(arg(0));
      case Builtin::reverse_bits: return cx.integers.reverse_bits(arg(0));
      default:
        if (to.width != 32) fail("'{}' is only supported for i32", cx.callee_name(call));
        return cx.packer.one(
            low_bits(cx.b.op(op, Type::b32, {cx.dword(call, 0), cx.dword(call, 1), cx.dword(call, 2)}), 32));
    }
  });
}

}  // namespace comber::import

// Integer instructions and intrinsics, selects and casts.
#include <algorithm>

#include "import/lower/bit_count.h"
#include "import/lower/lowering.h"
#include "ir/properties.h"

namespace comber::import {

using ir::Flag;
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

}  // namespace

Parts Lowering::integer_binary(Op op, const Node& inst, unsigned first_operand) {
  const TypeInfo& type = types_[inst.type];
  const Parts a = parts(inst, first_operand);
  const Parts b = parts(inst, first_operand + 1);
  if (inst.opcode == Opcode::lshr && type.count == 1) {
    if (const auto counted = counted_value(source_, global_, inst, type.width))
      return integers_.from_unsigned(integers_.count_bits(Op::popcount, parts(*counted), true), type.width);
  }
  if (type.count == 1) return integers_.binary(op, a, b, inst.flags);
  if (const Op packed = packed_op(op, type.width); packed != Op::undef) {
    return each_group(type, 32 / type.width, [&](unsigned first, unsigned count) {
      const Value x = packer_.pack(a.subspan(first, count));
      return b_.binary(packed, x, packer_.pack(b.subspan(first, count)));
    });
  }
  return each_lane(
      type, [&](unsigned i) { return integers_.binary(op, element(a, type, i), element(b, type, i), inst.flags); });
}

Parts Lowering::compare_integers(const Node& inst) {
  const TypeInfo& from = type_of(operand(inst, 0));
  const Parts a = parts(inst, 0);
  const Parts b = parts(inst, 1);
  const unsigned width = compared_width(from.kind == TypeKind::vector ? types_[from.element] : from);
  return each_lane(types_[inst.type], [&](unsigned i) {
    const auto compared = [&](Parts value) { return integers_.resize(element(value, from, i), width, false); };
    const Parts left = compared(a);
    return low_bits(integers_.compare(static_cast<IntPredicate>(inst.detail), left, compared(b)), 1);
  });
}

Parts Lowering::lower_select(const Node& inst) {
  const Parts condition = parts(inst, 0);
  const Parts a = parts(inst, 1);
  const Parts b = parts(inst, 2);
  const TypeInfo& type = types_[inst.type];
  // Once the halves are apart, no rule would find the packed minimum or maximum.
  if (const Node& test = node(operand(inst, 0)); type.width == 16 && type.count > 1 && test.opcode == Opcode::icmp) {
    const auto predicate = static_cast<IntPredicate>(test.detail);
    for (const unsigned left : {0U, 1U}) {
      const Op op = extreme_of(left == 0 ? predicate : ir::swapped(predicate));
      if (op != Op::undef && operand(test, left) == operand(inst, 1) && operand(test, 1 - left) == operand(inst, 2))
        return integer_binary(op, inst, 1);
    }
  }
  const auto choose = [&](Part test, TypeId of, Parts x, Parts y) {
    registers_.clear();
    to_registers(of, x, false, registers_);
    const size_t count = registers_.size();
    to_registers(of, y, false, registers_);
    const Value holds = packer_.boolean(test);
    for (size_t i = 0; i < count; ++i)
      registers_[i] = b_.select(holds, registers_[i], registers_[count + i], inst.flags);
    std::span<const Value> chosen = registers_;
    return from_registers(of, chosen);
  };
  if (type.kind == TypeKind::pointer) {
    const OffsetRange x = range_of(operand(inst, 1));
    const OffsetRange y = range_of(operand(inst, 2));
    if (x.is_known() && y.is_known()) new_range_ = {std::min(x.low, y.low), std::max(x.high, y.high)};
  }
  const auto differs = [&](const Part& test) {
    return test.value != condition[0].value || test.offset != condition[0].offset;
  };
  if (std::none_of(condition.begin(), condition.end(), differs)) return choose(condition[0], inst.type, a, b);
  return each_lane(
      type, [&](unsigned i) { return choose(condition[i], type.element, element(a, type, i), element(b, type, i)); });
}

Parts Lowering::lower_cast(Opcode opcode, const Node& inst) {
  const TypeInfo& from = type_of(operand(inst, 0));
  const TypeInfo& to = types_[inst.type];
  switch (opcode) {
    case Opcode::bitcast: {
      const Parts bits =
          from.width == to.width ? parts(inst, 0) : packer_.regroup(parts(inst, 0), to.width, to.lanes());
      return from.is_byte() && to.scalar == TypeKind::pointer ? integer_to_pointer(bits, to, to) : bits;
    }
    case Opcode::addrspacecast: return cast_pointer(inst, false);
    case Opcode::inttoptr: return integer_to_pointer(parts(inst, 0), from, to);
    case Opcode::trunc:
    case Opcode::zext:
    case Opcode::sext:
    case Opcode::ptrtoint: {
      const Parts value = parts(inst, 0);
      return each_lane(
          to, [&](unsigned i) { return integers_.resize(element(value, from, i), to.width, opcode == Opcode::sext); });
    }
    default: return float_cast(opcode, inst);
  }
}

Parts Lowering::reduce_integers(Op op, const Node& call) {
  const TypeInfo& type = type_of(operand(call, 0));
  const Parts vector = parts(call, 0);
  Parts result = element(vector, type, 0);
  for (unsigned i = 1; i < type.lanes(); ++i) result = integers_.binary(op, result, element(vector, type, i));
  return result;
}

Parts Lowering::with_overflow(Op op, bool is_signed, const Node& call) {
  const TypeInfo& type = type_of(operand(call, 0));
  const Parts a = packer_.frozen(parts(call, 0));
  const Parts b = packer_.frozen(parts(call, 1));
  const Parts result =
      each_lane(type, [&](unsigned i) { return integers_.binary(op, element(a, type, i), element(b, type, i)); });
  return join(
      result, each_lane(types_[types_.member(call.type, 1).type], [&](unsigned i) {
        return low_bits(
            integers_.overflows(op, is_signed, element(a, type, i), element(b, type, i), element(result, type, i)), 1);
      }));
}

Parts Lowering::integer_intrinsic(const Callee& callee, const Node& call) {
  const auto op = static_cast<Op>(callee.detail);
  const bool variant = callee.detail != 0;
  if (callee.kind == Builtin::integer_binary) return integer_binary(op, call);
  if (callee.kind == Builtin::reduce_integers) return reduce_integers(op, call);
  if (callee.kind == Builtin::signed_overflow || callee.kind == Builtin::unsigned_overflow) {
    return with_overflow(op, callee.kind == Builtin::signed_overflow, call);
  }
  const TypeInfo& from = type_of(operand(call, 0));
  const TypeInfo& to = types_[call.type];
  std::array<Parts, 3> args;
  for (unsigned i = 0; i + 1 < call.operand_count; ++i) args[i] = parts(call, i);
  if (callee.kind == Builtin::absolute && to.width == 16 && to.count > 1) {
    return each_group(to, 2, [&](unsigned first, unsigned count) {
      const Value x = packer_.pack(args[0].subspan(first, count));
      return b_.binary(Op::pk_smax, x, b_.binary(Op::pk_sub, b_.b32(0), x));
    });
  }
  return each_lane(to, [&](unsigned lane) {
    const auto arg = [&](unsigned i) { return element(args[i], from, lane); };
    switch (callee.kind) {
      case Builtin::count_bits:
        return integers_.from_unsigned(integers_.count_bits(op, arg(0), op == Op::popcount || immediate(call, 1) == 0),
                                       to.width);
      case Builtin::saturating_shift: return integers_.saturating_shift(arg(0), arg(1), variant);
      case Builtin::three_way_compare: {
        const Value less = integers_.compare(variant ? IntPredicate::slt : IntPredicate::ult, arg(0), arg(1));
        const Value differs = b_.zext(Type::b32, integers_.compare(IntPredicate::ne, arg(0), arg(1)));
        return integers_.resize(packer_.one(low_bits(b_.select(less, b_.b32(~0U), differs), 32)), to.width, true);
      }
      case Builtin::funnel_shift: return integers_.funnel_shift(arg(0), arg(1), arg(2), variant);
      case Builtin::fixed_product:
      case Builtin::fixed_quotient: {
        const auto scale = static_cast<unsigned>(std::min<uint64_t>(immediate(call, 2), to.width));
        return integers_.fixed_point(arg(0), arg(1), scale,
                                     {.is_signed = (callee.detail & 1) != 0,
                                      .divides = callee.kind == Builtin::fixed_quotient,
                                      .saturates = (callee.detail & 2) != 0});
      }
      case Builtin::carryless_product: return integers_.carryless_product(arg(0), arg(1));
      case Builtin::absolute: return integers_.absolute(arg(0));
      case Builtin::swap_bytes: return integers_.swap_bytes(arg(0));
      case Builtin::reverse_bits: return integers_.reverse_bits(arg(0));
      default:
        if (to.width != 32) fail("'{}' is only supported for i32", callee_name(call));
        return packer_.one(low_bits(b_.op(op, Type::b32, {dword(call, 0), dword(call, 1), dword(call, 2)}), 32));
    }
  });
}

}  // namespace comber::import

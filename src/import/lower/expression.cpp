#include "import/lower/expression.h"

#include "import/lower/arithmetic.h"
#include "import/lower/float_arithmetic.h"
#include "import/lower/pointer.h"
#include "import/lower/vector.h"

namespace comber::import {

using ir::Op;
using source::Opcode;

namespace {

Parts lower_cast(Context& cx, const Node& inst) {
  const TypeInfo& from = cx.operand_type(inst, 0);
  const TypeInfo& to = cx.types[inst.type];
  const Parts value = cx.parts(inst, 0);
  if (inst.opcode == Opcode::inttoptr) return integer_to_pointer(cx, value, from, to);
  if (inst.opcode == Opcode::bitcast) {
    const Parts bits = from.width == to.width ? value : cx.packer.regroup(value, to.width, to.lanes());
    return from.is_byte() && to.scalar == TypeKind::pointer ? integer_to_pointer(cx, bits, to, to) : bits;
  }
  const bool is_signed = inst.opcode == Opcode::sext;
  return cx.packer.each_lane(
      to, [&](unsigned i) { return cx.integers.resize(element(value, from, i), to.width, is_signed); });
}

}  // namespace

Lowered lower_expression(Context& cx, const Node& inst) {
  switch (inst.opcode) {
    case Opcode::add: return integer_binary(cx, Op::add, inst);
    case Opcode::sub: return integer_binary(cx, Op::sub, inst);
    case Opcode::mul: return integer_binary(cx, Op::mul, inst);
    case Opcode::udiv: return integer_binary(cx, Op::udiv, inst);
    case Opcode::sdiv: return integer_binary(cx, Op::sdiv, inst);
    case Opcode::urem: return integer_binary(cx, Op::urem, inst);
    case Opcode::srem: return integer_binary(cx, Op::srem, inst);
    case Opcode::shl: return integer_binary(cx, Op::shl, inst);
    case Opcode::lshr: return integer_binary(cx, Op::lshr, inst);
    case Opcode::ashr: return integer_binary(cx, Op::ashr, inst);
    case Opcode::bit_and: return integer_binary(cx, Op::bit_and, inst);
    case Opcode::bit_or: return integer_binary(cx, Op::bit_or, inst);
    case Opcode::bit_xor: return integer_binary(cx, Op::bit_xor, inst);
    case Opcode::trunc:
    case Opcode::zext:
    case Opcode::sext:
    case Opcode::ptrtoint:
    case Opcode::inttoptr:
    case Opcode::bitcast: return lower_cast(cx, inst);
    case Opcode::addrspacecast: return cast_pointer(cx, inst, false);
    case Opcode::icmp: return compare_integers(cx, inst);
    case Opcode::select: return lower_select(cx, inst);
    case Opcode::freeze: return cx.packer.frozen(cx.parts(inst, 0));
    case Opcode::extract_element: return extract_element(cx, inst);
    case Opcode::insert_element: return insert_element(cx, inst);
    case Opcode::shuffle: return shuffle(cx, inst);
    case Opcode::extract_value:
    case Opcode::insert_value: return access_member(cx, inst);
    case Opcode::gep: return lower_gep(cx, inst);
    default: {  // LLVM has no float casts of constants any more, but bitcode can still spell them.
      Floats floats(cx);
      return float_cast(cx, floats, inst.opcode, inst);
    }
  }
}

}  // namespace comber::import

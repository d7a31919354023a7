// Products and quotients of fixed-point numbers, and carry-less products.
#include "import/lower/integers.h"

namespace comber::import {

using ir::IntPredicate;
using ir::Op;
using ir::Value;

/// Works in a width where nothing overflows, and rounds down.
Parts Integers::fixed_point(Parts a, Parts b, unsigned scale, FixedPoint kind) {
  const unsigned width = total_width(a);
  const unsigned wide = kind.divides ? width + scale + 1 : 2 * width;
  a = packer_.frozen(a);
  b = packer_.frozen(b);
  const Parts x = resize(a, wide, kind.is_signed);
  const Parts y = resize(b, wide, kind.is_signed);
  Parts result;
  if (kind.divides) {
    const Parts scaled = binary(Op::shl, x, constant(wide, scale));
    result = binary(kind.is_signed ? Op::sdiv : Op::udiv, scaled, y);
    if (kind.is_signed) {
      const Value inexact = compare(IntPredicate::ne, binary(Op::mul, result, y), scaled);
      const Value negative = is_negative(binary(Op::bit_xor, a, b));
      result = choose(b_.bit_and(inexact, negative), binary(Op::add, result, constant(wide, -1)), result);
    }
  } else {
    result = binary(kind.is_signed ? Op::ashr : Op::lshr, binary(Op::mul, x, y), constant(wide, scale));
  }
  const Parts narrow = resize(result, width, false);
  if (!kind.saturates) return narrow;
  const Value fits = compare(IntPredicate::eq, resize(narrow, wide, kind.is_signed), result);
  return choose(fits, narrow, kind.is_signed ? signed_limit(is_negative(result), width) : constant(width, -1));
}

Parts Integers::carryless_product(Parts a, Parts b) {
  const unsigned width = total_width(a);
  a = packer_.frozen(a);
  Parts result = constant(width, 0);
  for (unsigned bit = 0; bit < width; ++bit) {
    const Parts amount = constant(width, bit);
    const Value is_set = packer_.boolean(resize(binary(Op::lshr, b, amount), 1, false)[0]);
    result = choose(is_set, binary(Op::bit_xor, result, binary(Op::shl, a, amount)), result);
  }
  return result;
}

}  // namespace comber::import

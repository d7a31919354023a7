#include "import/lower/integers.h"

#include <algorithm>

#include "ir/properties.h"
#include "ir/rounding.h"
#include "support/error.h"

namespace comber::import {

using ir::Flag;
using ir::IntPredicate;
using ir::Op;
using ir::Type;
using ir::Value;

Parts Integers::constant(unsigned width, int64_t value) {
  const std::span<Part> result = packer_.allocate(limb_count(width));
  for (unsigned limb = 0; limb < result.size(); ++limb) {
    const unsigned bits = limb_width(width, limb);
    result[limb] = packer_.constant(bits, (value >> std::min(32 * limb, 63U)) & low_mask(bits));
  }
  return result;
}

Parts Integers::resize(Parts a, unsigned width, bool is_signed) {
  const unsigned from = total_width(a);
  if (width <= from) return width == from ? a : packer_.regroup(a, width, 1);
  if (width <= 64) {
    const Value value = packer_.extended(a[0], is_signed);
    const bool widens = width > 32 && from <= 32;
    return packer_.one(low_bits(widens ? b_.convert(is_signed ? Op::sext : Op::zext, Type::b64, value) : value, width));
  }
  Words words = to_words(a, is_signed);
  words.resize(divide_up(width, 64), is_signed ? b_.ashr_imm(words.back(), 63) : b_.b64(0));
  return from_words(words, width);
}

Parts Integers::from_unsigned(Value value, unsigned width) {
  return resize(packer_.one(low_bits(value, ir::bit_width(b_.type(value)))), width, false);
}

Part Integers::boolean_binary(Op op, Part a, Part b) {
  const Value x = packer_.boolean(a);
  const Value y = packer_.boolean(b);
  switch (op) {
    case Op::add:
    case Op::sub:
    case Op::bit_xor: return low_bits(b_.bit_xor(x, y), 1);
    case Op::mul:
    case Op::bit_and:
    case Op::umin:
    case Op::smax: return low_bits(b_.bit_and(x, y), 1);
    case Op::bit_or:
    case Op::umax:
    case Op::smin:
    case Op::uadd_sat:
    case Op::sadd_sat: return low_bits(b_.bit_or(x, y), 1);
    case Op::usub_sat:
    case Op::ssub_sat: return low_bits(b_.bit_and(x, b_.bit_not(y)), 1);
    case Op::urem:
    case Op::srem: return packer_.constant(1, 0);
    default:  // The only defined shift is by zero, and the only divisor is one.
      return a;
  }
}

Part Integers::shift(Op op, Part a, Part amount, Flag flags) {
  const unsigned width = a.width;
  // The shift reads up to six bits of its amount.
  const Part low_amount{amount.value, amount.offset, std::min<uint16_t>(amount.width, 32)};
  const Value y = width < 6 ? packer_.zero_extended(amount) : packer_.bits(low_amount);
  // Shifting by too much is poison, but programs count on llc's 16-bit instructions, which read four bits.
  const bool reads_four_bits = width <= 16 && (b_.known(y).zero & 16) == 0;
  const bool needs_no_extension = op == Op::shl || (reads_four_bits && width == 16);
  const Value x = needs_no_extension ? packer_.bits(a) : packer_.extended(a, op == Op::ashr);
  if (!reads_four_bits) return low_bits(b_.binary(op, x, y, flags), width);
  return low_bits(b_.binary(op == Op::shl ? Op::pk_shl : op == Op::lshr ? Op::pk_lshr : Op::pk_ashr, x, y), width);
}

Part Integers::binary(Op op, Part a, Part b, Flag flags) {
  const unsigned width = a.width;
  if (width == 1) return boolean_binary(op, a, b);
  const bool is_full = width % 32 == 0;
  if (!is_full) flags &= Flag::exact;
  Value x = ir::no_value;
  Value y = ir::no_value;
  switch (op) {
    case Op::shl:
    case Op::lshr:
    case Op::ashr: return shift(op, a, b, flags);
    case Op::uadd_sat:
    case Op::sadd_sat:
    case Op::ssub_sat:
      if (!is_full) return saturate(op, packer_.one(a), packer_.one(b))[0];
      [[fallthrough]];
    case Op::add:
    case Op::sub:
    case Op::mul:
    case Op::bit_and:
    case Op::bit_or:
    case Op::bit_xor:
      x = packer_.bits(a);
      y = packer_.bits(b);
      break;
    default: {
      const bool is_signed = op == Op::sdiv || op == Op::srem || op == Op::smin || op == Op::smax;
      x = packer_.extended(a, is_signed);
      y = packer_.extended(b, is_signed);
    }
  }
  return low_bits(b_.binary(op, x, y, flags), width);
}

Value Integers::compare(IntPredicate predicate, Parts a, Parts b) {
  const bool is_signed = ir::is_signed(predicate);
  if (a.size() > 1) {
    const Words x = to_words(a, is_signed);
    return compare_words(predicate, x, to_words(b, is_signed));
  }
  if (a[0].width == 1 && predicate <= IntPredicate::ne) {
    const Value differ = boolean_binary(Op::bit_xor, a[0], b[0]).value;
    return predicate == IntPredicate::ne ? differ : b_.bit_not(differ);
  }
  const Value x = packer_.extended(a[0], is_signed);
  return b_.icmp(predicate, x, packer_.extended(b[0], is_signed));
}

Value Integers::is_negative(Parts a) { return b_.icmp_imm(IntPredicate::slt, packer_.sign_extended(a.back()), 0); }

Parts Integers::choose(Value condition, Parts a, Parts b) {
  const std::span<Part> result = packer_.allocate(a.size());
  for (size_t i = 0; i < a.size(); ++i) {
    const Value x = packer_.bits(a[i]);
    result[i] = low_bits(b_.select(condition, x, packer_.bits(b[i])), a[i].width);
  }
  return result;
}

Parts Integers::negate_if(Value condition, Parts a) {
  return choose(condition, binary(Op::sub, constant(total_width(a), 0), a), a);
}

Parts Integers::absolute(Parts a) {
  if (a.size() == 1) return packer_.one(low_bits(b_.unary(Op::iabs, packer_.sign_extended(a[0])), a[0].width));
  a = packer_.frozen(a);
  return negate_if(is_negative(a), a);
}

Value Integers::overflows(Op op, bool is_signed, Parts a, Parts b, Parts result) {
  const unsigned width = total_width(a);
  if (op == Op::mul && (width == 32 || width == 64)) {
    const Value high = binary_high(is_signed, a[0], b[0]);
    const Value low = packer_.bits(result[0]);
    return b_.icmp(IntPredicate::ne, high, is_signed ? b_.ashr_imm(low, width - 1) : b_.constant(b_.type(low), 0));
  }
  if (op == Op::mul) {
    const Parts x = resize(a, 2 * width, is_signed);
    const Parts exact = binary(op, x, resize(b, 2 * width, is_signed));
    return compare(IntPredicate::ne, exact, resize(result, 2 * width, is_signed));
  }
  if (!is_signed) return op == Op::add ? compare(IntPredicate::ult, result, a) : compare(IntPredicate::ult, a, b);
  const Value fell = compare(op == Op::add ? IntPredicate::slt : IntPredicate::sgt, result, a);
  return b_.bit_xor(fell, is_negative(b));
}

Value Integers::binary_high(bool is_signed, Part a, Part b) {
  const Value x = packer_.bits(a);
  return b_.binary(is_signed ? Op::smul_high : Op::umul_high, x, packer_.bits(b));
}

/// The least signed number if `negative`, else the greatest.
Parts Integers::signed_limit(Value negative, unsigned width) {
  const Parts ones = constant(width, -1);
  const Parts greatest = width == 1 ? constant(1, 0) : binary(Op::lshr, ones, constant(width, 1));
  return choose(negative, binary(Op::bit_xor, greatest, ones), greatest);
}

Parts Integers::saturate(Op op, Parts a, Parts b) {
  const unsigned width = total_width(a);
  const bool is_signed = op == Op::sadd_sat || op == Op::ssub_sat;
  const Op plain = op == Op::uadd_sat || op == Op::sadd_sat ? Op::add : Op::sub;
  if (width < 64) {  // The exact result fits the register.
    const Value x = packer_.extended(a[0], is_signed);
    Value exact = b_.binary(plain, x, packer_.extended(b[0], is_signed));
    const uint64_t greatest = low_mask(is_signed ? width - 1 : width);
    exact = b_.binary(is_signed ? Op::smin : Op::umin, exact, b_.constant(b_.type(x), greatest));
    if (is_signed) exact = b_.binary(Op::smax, exact, b_.constant(b_.type(x), ~greatest));
    return packer_.one(low_bits(exact, width));
  }
  a = packer_.frozen(a);
  b = packer_.frozen(b);
  const Parts result = binary(plain, a, b);
  const Parts limit = is_signed ? signed_limit(is_negative(a), width) : constant(width, plain == Op::add ? -1 : 0);
  return choose(overflows(plain, is_signed, a, b, result), limit, result);
}

Parts Integers::saturating_shift(Parts a, Parts amount, bool is_signed) {
  const unsigned width = total_width(a);
  a = packer_.frozen(a);
  amount = packer_.frozen(amount);
  const Parts result = binary(Op::shl, a, amount);
  const Value lost = compare(IntPredicate::ne, binary(is_signed ? Op::ashr : Op::lshr, result, amount), a);
  return choose(lost, is_signed ? signed_limit(is_negative(a), width) : constant(width, -1), result);
}

Parts Integers::funnel_shift(Parts high, Parts low, Parts amount, bool left) {
  const unsigned width = total_width(high);
  if (width == 1) return left ? high : low;
  const Parts count = std::has_single_bit(width) ? binary(Op::bit_and, amount, constant(width, width - 1))
                                                 : binary(Op::urem, amount, constant(width, width));
  const std::optional<uint64_t> known = packer_.constant_bits(count[0]);
  if (known == 0) return left ? high : low;
  if (width == 32) {
    Value x = packer_.bits(high[0]);
    Value y = packer_.bits(low[0]);
    Value shift = packer_.bits(amount[0]);
    if (left && (known || x == y)) {
      shift = b_.neg(known ? packer_.bits(count[0]) : shift);
      if (known) shift = b_.and_imm(shift, 31);
    } else if (left) {
      y = b_.ternary(Op::fshr, x, y, b_.b32(1));
      x = b_.lshr_imm(x, 1);
      shift = b_.bit_not(shift);
    }
    return packer_.one(low_bits(b_.ternary(Op::fshr, x, y, shift), width));
  }
  if (width == 64 && known) {
    const uint64_t right = left ? 64 - *known : *known;
    const Value x = packer_.bits(high[0]);
    const Value y = packer_.bits(low[0]);
    const std::array dwords{b_.low(y), b_.high(y), b_.low(x), b_.high(x)};
    const auto window = [&](uint64_t i) { return b_.ternary(Op::fshr, dwords[i + 1], dwords[i], b_.b32(right % 32)); };
    const Value bottom = window(right / 32);
    return packer_.one(low_bits(b_.concat(bottom, window(right / 32 + 1)), width));
  }
  // Two shifts make up the other side's `width - count`, which may be the whole width.
  const Op main = left ? Op::shl : Op::lshr;
  const Op other = left ? Op::lshr : Op::shl;
  const Parts stepped = binary(other, left ? low : high, constant(width, 1));
  const Parts rest = binary(other, stepped, binary(Op::sub, constant(width, width - 1), count));
  return binary(Op::bit_or, binary(main, left ? high : low, count), rest);
}

Parts Integers::swap_bytes(Parts a) {
  const unsigned width = total_width(a);
  const std::span<Part> bytes = packer_.copy(packer_.regroup(a, 8, width / 8));
  std::reverse(bytes.begin(), bytes.end());
  return packer_.regroup(bytes, width, 1);
}

Parts Integers::reverse_bits(Parts a) {
  const unsigned width = total_width(a);
  const std::span<Part> pieces = packer_.allocate(divide_up(width, 32));
  BitCursor cursor(a);
  for (unsigned done = 0, i = pieces.size(); done < width; done += 32) {
    const auto bits = static_cast<uint16_t>(std::min(32U, width - done));
    const Value reversed = b_.unary(Op::bit_reverse, packer_.bits(packer_.take(cursor, bits)));
    pieces[--i] = {reversed, static_cast<uint16_t>(32 - bits), bits};
  }
  return packer_.regroup(pieces, width, 1);
}

Value Integers::count_bits(Op op, Parts a, bool zero_matters) {
  Value total = ir::no_value;
  const unsigned width = total_width(a);
  unsigned below = 0;
  for (const Part& part : a) {
    Value count = b_.convert(op, Type::b32, packer_.zero_extended(part));
    // Saturating addition keeps the all-ones result of a zero limb.
    if (op == Op::leading_zeros) {
      const unsigned unused = align_up<unsigned>(part.width, 32) - part.width;
      if (unused != 0) count = b_.add_imm(count, -uint64_t{unused});
      const unsigned above = width - below - part.width;
      if (above != 0) count = b_.binary(Op::uadd_sat, count, b_.b32(above));
    } else if (op == Op::trailing_zeros && below != 0) {
      count = b_.binary(Op::uadd_sat, count, b_.b32(below));
    }
    total = total == ir::no_value ? count : b_.binary(op == Op::popcount ? Op::add : Op::umin, total, count);
    below += part.width;
  }
  return op != Op::popcount && zero_matters ? b_.binary(Op::umin, total, b_.b32(width)) : total;
}

Value Integers::to_float(Parts a, Type type, bool is_signed, Flag flags) {
  const Op op = is_signed ? Op::sitofp : Op::uitofp;
  if (a.size() > 1) {
    const auto [top, scale] = significant_word(a, is_signed);
    return b_.binary(Op::ldexp, b_.convert(op, type, top, flags), scale, flags);
  }
  if (a[0].width == 1) {
    const Value one = b_.real(type, is_signed ? -1 : 1);
    return b_.select(packer_.boolean(a[0]), one, b_.constant(type, 0));
  }
  return b_.convert(op, type, packer_.extended(a[0], is_signed), flags);
}

Value Integers::to_odd_float(Parts a, bool is_signed, Flag flags) {
  if (total_width(a) <= 24) return to_float(a, Type::b32, is_signed, flags);
  const auto convert = [&](Value x) {
    return b_.convert(is_signed ? Op::sitofp : Op::uitofp, b_.type(x), ir::round_integer_to_odd(b_, x, is_signed),
                      flags);
  };
  if (a.size() == 1) return convert(packer_.extended(a[0], is_signed));
  const auto [top, scale] = significant_word(a, is_signed);
  return b_.binary(Op::ldexp, convert(top), scale, flags);
}

Parts Integers::from_float(Value value, unsigned width, bool is_signed, bool saturate, Flag flags) {
  if (width > 64) return wide_from_float(value, width, is_signed, saturate, flags);
  const Type type = width <= 32 ? Type::b32 : Type::b64;
  // A negative number is poison as an unsigned one, but programs count on llc's code: where the chip has no integers of
  // the width, that converts to a wider signed one.
  const bool wraps = !saturate && width != 16 && width % 32 != 0;
  Value result = b_.convert(is_signed || wraps ? Op::fptosi : Op::fptoui, type, value, flags);
  if (saturate && width % 32 != 0) {
    const uint64_t greatest = low_mask(is_signed ? width - 1 : width);
    result = b_.binary(is_signed ? Op::smin : Op::umin, result, b_.constant(type, greatest));
    if (is_signed) result = b_.binary(Op::smax, result, b_.constant(type, ~greatest));
  }
  return packer_.one(low_bits(result, width));
}

}  // namespace comber::import

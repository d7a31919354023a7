// Rules for logic, shifts and bit fields.
#include <algorithm>
#include <bit>

#include "ir/fold_rules.h"
#include "ir/properties.h"

namespace comber::ir {

Value Folder::logic() {
  if (const Value same = logic_identity(); same != no_value) return same;
  if (node_.type == Type::b1) return logic_on_booleans();
  if (is_constant(y_)) {
    if (const Value simpler = logic_with_constant(); simpler != no_value) return simpler;
  }
  if (is_wide()) {
    const auto half_is_trivial = [&](uint64_t half) {
      return (most(x_) & half) == 0 || (most(y_) & half) == 0 || (known(y_).one & half) == half;
    };
    // Selection folds a negation into its reader, but does not look through a concatenation.
    const auto negates_halves = [&](Value side) { return is(side, Op::concat) && is_not(arg(side, 0)); };
    if (half_is_trivial(0xffffffff) || half_is_trivial(~uint64_t{0xffffffff}) || (has_halves(x_) && has_halves(y_)) ||
        negates_halves(x_) || negates_halves(y_)) {
      // A disjoint `or` of a small number stays whole, so that `address` can read it as a sum.
      if (node_.op == Op::bit_or && is_constant(y_) && fits_u32(y_) && !has_halves(x_)) return no_value;
      return b_.concat(again(b_.low(x_), b_.low(y_)), again(b_.high(x_), b_.high(y_)));
    }
    return no_value;
  }
  if (node_.op == Op::bit_and || node_.type != Type::b32) return no_value;
  const Value rotated = funnel(x_, y_);
  return rotated != no_value ? rotated : funnel(y_, x_);
}

Value Folder::logic_identity() {
  const bool are_opposite = (is_not(x_) && arg(x_, 0) == y_) || (is_not(y_) && arg(y_, 0) == x_);
  if (are_opposite) return constant(node_.op == Op::bit_and ? 0 : ~uint64_t{0});
  if (x_ == y_) return node_.op == Op::bit_xor ? constant(0) : x_;
  for (const auto& [a, b] : {std::pair{x_, y_}, std::pair{y_, x_}}) {
    const bool repeats = is(a, node_.op) && (arg(a, 0) == b || arg(a, 1) == b);
    if (node_.op == Op::bit_xor) {
      if (most(b) == 0) return a;
      if (repeats) return arg(a, arg(a, 0) == b ? 1 : 0);
      const bool is_clamped = (is(a, Op::smin) || is(a, Op::smax)) && arg(a, 0) == b && equals(arg(a, 1), 0);
      if (is_clamped) return b_.binary(is(a, Op::smin) ? Op::smax : Op::smin, b, arg(a, 1));
    } else if (repeats || (node_.op == Op::bit_and ? most(a) & ~known(b).one : most(b) & ~known(a).one) == 0) {
      return a;
    }
  }
  return no_value;
}

Value Folder::logic_on_booleans() {
  if (node_.op == Op::bit_xor && is_constant(y_)) {
    if (is(x_, Op::icmp)) return b_.icmp(inverse(static_cast<IntPredicate>(aux(x_))), arg(x_, 0), arg(x_, 1));
    if (is(x_, Op::fcmp)) {
      return b_.fcmp(inverse(static_cast<FloatPredicate>(aux(x_))), arg(x_, 0), arg(x_, 1), flags(x_));
    }
    return no_value;
  }
  if (node_.op == Op::bit_xor) return no_value;
  const Op dual = node_.op == Op::bit_and ? Op::bit_or : Op::bit_and;
  for (const auto& [a, b] : {std::pair{x_, y_}, std::pair{y_, x_}}) {
    if (is(a, dual) && (arg(a, 0) == b || arg(a, 1) == b)) return b;
  }
  return no_value;
}

Value Folder::logic_with_constant() {
  const uint64_t mask = bits(y_);
  if (is_imm(x_, node_.op)) return again(arg(x_, 0), again(arg(x_, 1), y_));
  if (node_.op != Op::bit_and) return no_value;
  if (is(x_, Op::bit_or) || is(x_, Op::bit_xor)) {
    if ((most(arg(x_, 1)) & mask) == 0) return again(arg(x_, 0), y_);
    if ((most(arg(x_, 0)) & mask) == 0) return again(arg(x_, 1), y_);
  }
  if (is_imm(x_, Op::add) && (immediate(x_) & low_mask(std::bit_width(mask))) == 0) return again(arg(x_, 0), y_);
  if (is_imm(x_, Op::ashr) && (mask & ~low_mask(width(x_) - amount(x_))) == 0) {
    return again(b_.lshr_imm(arg(x_, 0), amount(x_)), y_);
  }
  if (is(x_, Op::pack16) && mask == 0xffff) return b_.zext(Type::b32, arg(x_, 0));
  if (is_extension(x_, Op::sext, Type::b1)) return b_.select(arg(x_, 0), y_, constant(0));
  return no_value;
}

Value Folder::funnel(Value left, Value right) {
  if (!is_imm(left, Op::shl) || !is_imm(right, Op::lshr) || amount(left) + amount(right) != 32) return no_value;
  return b_.ternary(Op::fshr, arg(left, 0), arg(right, 0), b_.b32(amount(right)));
}

Value Folder::shift() {
  const unsigned size = width(x_);
  if (equals(x_, 0)) return x_;
  if (is_imm(y_, Op::bit_and) && (~immediate(y_) & (size - 1)) == 0) return again(x_, arg(y_, 0));
  if (node_.op == Op::ashr) {
    if (known(x_).sign_bits == size) return x_;
    if (non_negative(x_)) return b_.binary(Op::lshr, x_, y_, node_.flags);
  }
  if (!is_constant(y_)) {
    const bool stays_narrow = is_wide() && node_.op == Op::lshr && fits_u32(x_) && (most(y_) & 32) == 0;
    return stays_narrow ? b_.zext(Type::b64, again(b_.low(x_), y_)) : no_value;
  }
  const unsigned count = bits(y_) & (size - 1);
  if (count == 0) return x_;
  if (count != bits(y_)) return again(x_, b_.b32(count));
  if (const Value simpler = shift_of_shift(count); simpler != no_value) return simpler;
  if (is_wide()) return wide_shift(count);
  if (node_.op == Op::shl) {
    const bool mask_is_lost = is_imm(x_, Op::bit_and) && static_cast<uint32_t>(~immediate(x_) << count) == 0;
    if (mask_is_lost) return again(arg(x_, 0), y_);
    if (is_extension(x_, Op::zext, Type::b1)) return b_.select(arg(x_, 0), constant(uint64_t{1} << count), constant(0));
    return no_value;
  }
  if (count == 16 && is(x_, Op::pack16)) {
    return b_.convert(node_.op == Op::lshr ? Op::zext : Op::sext, Type::b32, arg(x_, 1));
  }
  if (is(x_, Op::bit_or) || is(x_, Op::bit_xor)) {
    if (most(arg(x_, 1)) >> count == 0) return again(arg(x_, 0), y_);
    if (most(arg(x_, 0)) >> count == 0) return again(arg(x_, 1), y_);
  }
  if (is_imm(x_, Op::bit_and) && (immediate(x_) | low_mask(count)) == 0xffffffff) return again(arg(x_, 0), y_);
  return no_value;
}

Value Folder::shift_of_shift(unsigned count) {
  const unsigned size = width(x_);
  if (is_imm(x_, node_.op)) {
    const unsigned total = amount(x_) + count;
    if (total >= size && node_.op != Op::ashr) return constant(0);
    return b_.binary(node_.op, arg(x_, 0), b_.b32(std::min(total, size - 1)), node_.flags & flags(x_));
  }
  if (node_.op == Op::shl) {
    if (is_imm(x_, Op::mul) && !is_wide()) {
      return b_.mul(arg(x_, 0), constant(immediate(x_) << count), node_.flags & flags(x_) & Flag::nuw);
    }
    const bool undoes = (is_imm(x_, Op::lshr) || is_imm(x_, Op::ashr)) && amount(x_) == count;
    return undoes ? b_.and_imm(arg(x_, 0), ~low_mask(count)) : no_value;
  }
  if (!is_imm(x_, Op::shl)) return no_value;
  const Value source = arg(x_, 0);
  const unsigned up = amount(x_);
  const bool lost_nothing = node_.op == Op::lshr ? most(source) >> (size - 1 - up) <= 1 : known(source).sign_bits > up;
  if (lost_nothing) return up >= count ? b_.shl_imm(source, up - count) : again(source, b_.b32(count - up));
  if (node_.op == Op::lshr) return up == count ? b_.and_imm(source, low_mask(size - count)) : no_value;
  if (is_wide() || up > count) return no_value;
  return b_.ternary(Op::sbfe, source, b_.b32(count - up), b_.b32(32 - count));
}

Value Folder::wide_shift(unsigned count) {
  const Value zero = b_.b32(0);
  if (count >= 32) {
    const Value rest = b_.b32(count - 32);
    if (node_.op == Op::shl) return b_.concat(zero, again(b_.low(x_), rest));
    return b_.convert(node_.op == Op::lshr ? Op::zext : Op::sext, Type::b64, again(b_.high(x_), rest));
  }
  if (node_.op == Op::shl) {
    return most(x_) >> (32 - count) == 0 ? b_.zext(Type::b64, b_.shl_imm(b_.low(x_), count, Flag::nuw)) : no_value;
  }
  if (trailing_zeros(known(x_)) >= 32 && node_.op == Op::ashr) {
    return b_.shl_imm(b_.sext(Type::b64, b_.high(x_)), 32 - count);
  }
  if (node_.op == Op::lshr && fits_u32(x_)) return b_.zext(Type::b64, again(b_.low(x_), y_));
  if (node_.op == Op::ashr && fits_i32(x_)) return b_.sext(Type::b64, again(b_.low(x_), y_));
  return no_value;
}

Value Folder::field() {
  const Value last = node_.args[2];
  if (node_.op == Op::fshr && is_imm(last, Op::bit_and) && (~immediate(last) & 31) == 0) {
    return b_.ternary(Op::fshr, x_, y_, arg(last, 0));
  }
  if (!is_constant(last)) return no_value;
  const unsigned count = bits(last) & 31;
  if (node_.op == Op::fshr) {
    if (count == 0) return y_;
    if ((most(x_) & low_mask(count)) == 0) return b_.lshr_imm(y_, count);
    return most(y_) >> count == 0 ? b_.shl_imm(x_, 32 - count) : no_value;
  }
  if (count == 0) return constant(0);
  if (!is_constant(y_)) return no_value;
  const unsigned offset = bits(y_) & 31;
  if (node_.op == Op::ubfe) {
    if (offset == 0) return b_.and_imm(x_, low_mask(count));
    return most(x_) >> (offset + count) == 0 ? b_.lshr_imm(x_, offset) : no_value;
  }
  if (known(x_).sign_bits + offset + count > 32) return b_.ashr_imm(x_, offset);
  const uint64_t read = low_mask(count) << offset;
  if (is_imm(x_, Op::bit_and) && (read & ~immediate(x_)) == 0) return b_.ternary(Op::sbfe, arg(x_, 0), y_, last);
  if (is_imm(x_, Op::lshr) && amount(x_) + offset + count <= 32) {
    return b_.ternary(Op::sbfe, arg(x_, 0), b_.b32(amount(x_) + offset), last);
  }
  return no_value;
}

}  // namespace comber::ir

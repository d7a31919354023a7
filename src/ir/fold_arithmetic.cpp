// Rules for integer arithmetic, comparisons and selects.
#include <algorithm>
#include <bit>

#include "ir/evaluate.h"
#include "ir/fold_rules.h"
#include "ir/properties.h"

namespace comber::ir {
namespace {

using Wide = __int128;

struct Range {
  Wide least;
  Wide most;
};

Range range_of(KnownBits known, unsigned width, bool is_signed) {
  if (is_signed) return {signed_min(known, width), signed_max(known, width)};
  return {known.one, unsigned_max(known, width)};
}

/// The comparison's result, if all values that the known bits allow give the same one.
std::optional<bool> decide(IntPredicate predicate, KnownBits a, KnownBits b, unsigned width) {
  using enum IntPredicate;
  if (predicate == eq || predicate == ne) {
    return ((a.one & b.zero) | (a.zero & b.one)) != 0 ? std::optional(predicate == ne) : std::nullopt;
  }
  if (predicate == ugt || predicate == uge || predicate == sgt || predicate == sge) {
    std::swap(a, b);
    predicate = swapped(predicate);
  }
  const Range left = range_of(a, width, is_signed(predicate));
  const Range right = range_of(b, width, is_signed(predicate));
  const int slack = predicate == ule || predicate == sle ? 1 : 0;
  if (left.most < right.least + slack) return true;
  if (left.least >= right.most + slack) return false;
  return std::nullopt;
}

IntPredicate as_unsigned(IntPredicate predicate) {
  return is_signed(predicate) ? static_cast<IntPredicate>(static_cast<unsigned>(predicate) - 4) : predicate;
}

}  // namespace

Value Folder::add() {
  const unsigned size = width(x_);
  if (is_constant(y_)) {
    if (bits(y_) == 0) return x_;
    if (is_imm(x_, Op::add)) {
      const Wide total = Wide{sign_extend(immediate(x_), size)} + sign_extend(bits(y_), size);
      const bool wraps = total != sign_extend(static_cast<uint64_t>(total), size);
      const Flag kept = node_.flags & flags(x_) & (wraps ? Flag::nuw : Flag::nuw | Flag::nsw);
      return b_.add_imm(arg(x_, 0), static_cast<uint64_t>(total), kept);
    }
    if (is(x_, Op::sub) && is_constant(arg(x_, 0))) return b_.sub(constant(bits(arg(x_, 0)) + bits(y_)), arg(x_, 1));
    if (is_not(x_)) return b_.sub(constant(bits(y_) - 1), arg(x_, 0));
  }
  for (const auto& [a, b] : {std::pair{x_, y_}, std::pair{y_, x_}}) {
    if (is(b, Op::sub) && arg(b, 1) == a) return arg(b, 0);
    if (is_negation(b)) return b_.sub(a, arg(b, 1));
  }
  if (!is_wide()) return no_value;
  if (fits_u32(x_) && fits_u32(y_) && (most(x_) + most(y_)) >> 32 == 0) {
    return b_.zext(Type::b64, b_.add(b_.low(x_), b_.low(y_), Flag::nuw));
  }
  for (const auto& [a, b] : {std::pair{x_, y_}, std::pair{y_, x_}}) {
    if (trailing_zeros(known(b)) >= 32) return b_.concat(b_.low(a), b_.add(b_.high(a), b_.high(b)));
  }
  return no_value;
}

Value Folder::sub() {
  if (x_ == y_) return constant(0);
  if (is_constant(y_)) {
    const bool is_least = bits(y_) == uint64_t{1} << (width(y_) - 1);
    return b_.add_imm(x_, 0 - bits(y_), is_least ? Flag::none : node_.flags & Flag::nsw);
  }
  if (is_negation(y_)) return b_.add(x_, arg(y_, 1));
  if (is(x_, Op::add) && arg(x_, 0) == y_) return arg(x_, 1);
  if (is(x_, Op::add) && arg(x_, 1) == y_) return arg(x_, 0);
  if (is(y_, Op::sub) && arg(y_, 0) == x_) return arg(y_, 1);
  if (is_imm(y_, Op::bit_and) && arg(y_, 0) == x_) return b_.and_imm(x_, ~immediate(y_));
  if (!is_constant(x_)) return no_value;
  if (is_imm(y_, Op::add)) return b_.sub(constant(bits(x_) - immediate(y_)), arg(y_, 0));
  if (bits(x_) == 0 && is(y_, Op::sub)) return b_.sub(arg(y_, 1), arg(y_, 0));
  if (bits(x_) == 0 && is_extension(y_, Op::zext, Type::b1)) return b_.sext(node_.type, arg(y_, 0));
  return no_value;
}

Value Folder::mul() {
  if (is_constant(y_)) {
    const uint64_t factor = bits(y_);
    if (factor == 0) return y_;
    if (equals(y_, ~uint64_t{0})) return b_.neg(x_);
    if (std::has_single_bit(factor)) {
      return b_.shl_imm(x_, std::countr_zero(factor), node_.flags & (non_negative(y_) ? ~Flag::none : ~Flag::nsw));
    }
    if (is_imm(x_, Op::mul)) return b_.mul(arg(x_, 0), constant(immediate(x_) * factor));
  }
  if (!is_wide()) return no_value;
  if (fits_u32(x_) && fits_u32(y_) && most(x_) * most(y_) >> 32 == 0) {
    return b_.zext(Type::b64, b_.mul(b_.low(x_), b_.low(y_), Flag::nuw));
  }
  return no_value;
}

Value Folder::min_max() {
  if (x_ == y_) return x_;
  const bool is_min = node_.op == Op::smin || node_.op == Op::umin;
  const bool is_signed = node_.op == Op::smin || node_.op == Op::smax;
  const IntPredicate at_most = is_signed ? IntPredicate::sle : IntPredicate::ule;
  if (decide(at_most, known(x_), known(y_), width(x_)) == true) return is_min ? x_ : y_;
  if (decide(at_most, known(y_), known(x_), width(x_)) == true) return is_min ? y_ : x_;
  if (is_constant(y_) && is_imm(x_, node_.op)) return again(arg(x_, 0), again(arg(x_, 1), y_));
  if (!is_wide()) return no_value;
  if (fits_u32(x_) && fits_u32(y_)) {
    return b_.zext(Type::b64, b_.binary(is_min ? Op::umin : Op::umax, b_.low(x_), b_.low(y_)));
  }
  return fits_i32(x_) && fits_i32(y_) ? b_.sext(Type::b64, again(b_.low(x_), b_.low(y_))) : no_value;
}

Value Folder::division() {
  const bool is_quotient = node_.op == Op::udiv || node_.op == Op::sdiv;
  if (equals(y_, 1)) return is_quotient ? x_ : constant(0);
  if (node_.op == Op::sdiv || node_.op == Op::srem) {
    if (!non_negative(x_) || !non_negative(y_)) return no_value;
    return b_.binary(is_quotient ? Op::udiv : Op::urem, x_, y_, node_.flags);
  }
  if (most(x_) < known(y_).one) return is_quotient ? constant(0) : x_;
  if (is_constant(y_) && std::has_single_bit(bits(y_))) {
    return is_quotient ? b_.lshr_imm(x_, std::countr_zero(bits(y_))) : b_.and_imm(x_, bits(y_) - 1);
  }
  if (is(y_, Op::shl) && equals(arg(y_, 0), 1)) {
    return is_quotient ? b_.binary(Op::lshr, x_, arg(y_, 1)) : b_.bit_and(x_, b_.add_imm(y_, ~uint64_t{0}));
  }
  if (is_wide() && fits_u32(x_) && fits_u32(y_)) return b_.zext(Type::b64, again(b_.low(x_), b_.low(y_)));
  return no_value;
}

Value Folder::icmp() {
  const auto predicate = static_cast<IntPredicate>(node_.aux);
  if (x_ == y_) return b_.b1(compare(predicate, 0, 0, 32));
  if (const std::optional<bool> result = decide(predicate, known(x_), known(y_), width(x_))) return b_.b1(*result);
  if (type(x_) == Type::b64) {
    if (fits_u32(x_) && fits_u32(y_)) return b_.icmp(as_unsigned(predicate), b_.low(x_), b_.low(y_));
    if (fits_i32(x_) && fits_i32(y_)) return b_.icmp(predicate, b_.low(x_), b_.low(y_));
  }
  return is_constant(y_) ? icmp_with_constant(predicate) : no_value;
}

Value Folder::icmp_with_constant(IntPredicate predicate) {
  using enum IntPredicate;
  const uint64_t limit = bits(y_);
  const auto on_cases = [&](Value condition, uint64_t if_true, uint64_t if_false) {
    return b_.select(condition, b_.b1(compare(predicate, if_true, limit, width(x_))),
                     b_.b1(compare(predicate, if_false, limit, width(x_))));
  };
  if (is_extension(x_, Op::zext, Type::b1)) return on_cases(arg(x_, 0), 1, 0);
  if (is_extension(x_, Op::sext, Type::b1)) return on_cases(arg(x_, 0), type_mask(type(x_)), 0);
  if (is(x_, Op::select) && is_constant(arg(x_, 1)) && is_constant(arg(x_, 2))) {
    return on_cases(arg(x_, 0), bits(arg(x_, 1)), bits(arg(x_, 2)));
  }
  if (predicate == eq || predicate == ne) {
    if (limit == 0 && (is(x_, Op::sub) || is(x_, Op::bit_xor))) return b_.icmp(predicate, arg(x_, 0), arg(x_, 1));
    return no_value;
  }
  // The low half does not matter to `x < k << 32`, nor to `x > (k << 32) - 1`.
  const IntPredicate order = as_unsigned(predicate);
  const uint32_t neutral = order == ult || order == uge ? 0 : ~uint32_t{0};
  if (type(x_) == Type::b64 && static_cast<uint32_t>(limit) == neutral) {
    return b_.icmp_imm(predicate, b_.high(x_), limit >> 32);
  }
  return no_value;
}

Value Folder::select() {
  const Value a = y_;
  const Value b = node_.args[2];
  if (is_constant(x_)) return bits(x_) != 0 ? a : b;
  if (a == b || is(b, Op::undef) || is(x_, Op::undef)) return a;
  if (is(a, Op::undef)) return b;
  if (is_not(x_)) return b_.select(arg(x_, 0), b, a, node_.flags);
  if (is(a, Op::select) && arg(a, 0) == x_) return b_.select(x_, arg(a, 1), b);
  if (is(b, Op::select) && arg(b, 0) == x_) return b_.select(x_, a, arg(b, 2));
  if (node_.type == Type::b1) {
    if (equals(b, 0) || b == x_) return b_.bit_and(x_, a);
    if (equals(a, 1) || a == x_) return b_.bit_or(x_, b);
    if (equals(a, 0)) return b_.bit_and(b_.bit_not(x_), b);
    return equals(b, 1) ? b_.bit_or(b_.bit_not(x_), a) : no_value;
  }
  if (node_.type == Type::b32 && equals(b, 0)) {
    if (equals(a, 1)) return b_.zext(Type::b32, x_);
    if (equals(a, ~uint64_t{0})) return b_.sext(Type::b32, x_);
  }
  if (is_wide()) {
    const KnownBits shared = either(known(a), known(b));
    const uint64_t fixed = shared.zero | shared.one;
    if (fixed >> 32 == 0xffffffff || static_cast<uint32_t>(fixed) == 0xffffffff) {
      return b_.concat(b_.select(x_, b_.low(a), b_.low(b)), b_.select(x_, b_.high(a), b_.high(b)));
    }
  }
  if (is(b, Op::fptosi) && is_imm(x_, Op::fcmp)) return select_of_conversion();
  return is(x_, Op::icmp) ? select_on_comparison() : no_value;
}

Value Folder::select_on_comparison() {
  using enum IntPredicate;
  auto predicate = static_cast<IntPredicate>(aux(x_));
  const Value left = arg(x_, 0);
  const Value right = arg(x_, 1);
  Value a = y_;
  Value b = node_.args[2];
  if (b == left) {
    std::swap(a, b);
    predicate = inverse(predicate);
  }
  if (a != left) return no_value;
  if (b == right) {
    if (predicate == eq || predicate == ne) return predicate == eq ? b : a;
    if (is_wide()) return no_value;
    const bool is_min = as_unsigned(predicate) == ult || as_unsigned(predicate) == ule;
    return b_.binary(is_signed(predicate) ? (is_min ? Op::smin : Op::smax) : (is_min ? Op::umin : Op::umax), a, b);
  }
  const bool keeps_positive =
      (predicate == sgt && equals(right, ~uint64_t{0})) || ((predicate == sgt || predicate == sge) && equals(right, 0));
  if (!is_wide() && keeps_positive && is_negation(b) && arg(b, 1) == a) return b_.unary(Op::iabs, a);
  return no_value;
}

}  // namespace comber::ir

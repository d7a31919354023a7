// Integers of more than 64 bits.
#include <cmath>

#include "import/lower/integers.h"
#include "import/lower/structured.h"
#include "ir/properties.h"
#include "support/error.h"

namespace comber::import {

using ir::Flag;
using ir::IntPredicate;
using ir::Op;
using ir::Type;
using ir::Value;

Integers::Words Integers::to_words(Parts a, bool is_signed) {
  Words words;
  BitCursor cursor(a);
  const unsigned width = total_width(a);
  for (unsigned done = 0; done < width; done += 64) {
    const Parts word = packer_.one(packer_.take(cursor, std::min(64U, width - done)));
    words.push_back(packer_.bits(resize(word, 64, is_signed)[0]));
  }
  return words;
}

Parts Integers::from_words(const Words& words, unsigned width) {
  const std::span<Part> parts = packer_.allocate(words.size());
  for (size_t i = 0; i < words.size(); ++i) parts[i] = low_bits(words[i], 64);
  return packer_.regroup(parts, width, 1);
}

Integers::Words Integers::add_words(Op op, const Words& a, const Words& b) {
  Words result;
  Value carry = b_.b1(false);
  const auto step = [&](Value x, Value y, Value& carried) {
    const Value sum = b_.binary(op, x, y);
    carried = b_.bit_or(carried, op == Op::add ? b_.icmp(IntPredicate::ult, sum, x) : b_.icmp(IntPredicate::ult, x, y));
    return sum;
  };
  for (size_t i = 0; i < a.size(); ++i) {
    const Value incoming = b_.zext(Type::b64, b_.zext(Type::b32, carry));
    carry = b_.b1(false);
    const Value sum = step(a[i], b[i], carry);
    result.push_back(i == 0 ? sum : step(sum, incoming, carry));
  }
  return result;
}

/// Long multiplication by dwords. Their product and two more dwords fit a word, so no carry needs a comparison.
Integers::Words Integers::multiply_words(const Words& a, const Words& b) {
  const auto dwords_of = [&](const Words& words) {
    Words dwords;
    for (const Value word : words) dwords.insert(dwords.end(), {b_.low(word), b_.high(word)});
    return dwords;
  };
  const auto widen = [&](Value dword) { return b_.zext(Type::b64, dword); };
  const Words x = dwords_of(a);
  const Words y = dwords_of(b);
  Words sums(x.size(), b_.b32(0));
  for (size_t i = 0; i < x.size(); ++i) {
    Value carry = b_.b32(0);
    for (size_t j = 0; i + j + 1 < x.size(); ++j) {
      const Value product = b_.mul(widen(x[i]), widen(y[j]));
      const Value partial = b_.add(product, widen(sums[i + j]));
      const Value sum = b_.add(partial, widen(carry));
      sums[i + j] = b_.low(sum);
      carry = b_.high(sum);
    }
    const Value top = b_.add(b_.mul(x[i], y[x.size() - 1 - i]), sums.back());
    sums.back() = b_.add(top, carry);
  }
  Words result;
  for (size_t i = 0; i < sums.size(); i += 2) result.push_back(b_.concat(std::array{sums[i], sums[i + 1]}));
  return result;
}

/// Each dword of the result is a funnel shift of two neighbours.
Integers::Words Integers::shift_words_by(Op op, const Words& words, unsigned amount) {
  const auto count = static_cast<int64_t>(2 * words.size());
  const Value fill = op == Op::ashr ? b_.ashr_imm(b_.high(words.back()), 31) : b_.b32(0);
  const auto at = [&](int64_t i) { return i >= 0 && i < count ? b_.extract(Type::b32, words[i / 2], i % 2) : fill; };
  const int64_t right = op == Op::shl ? -int64_t{amount} : amount;
  const auto dword = [&](int64_t i) {
    const int64_t from = i + (right >> 5);
    const Value low = at(from);
    if (op == Op::ashr && from + 1 >= count) return b_.ashr_imm(low, right & 31);
    return b_.ternary(Op::fshr, at(from + 1), low, b_.b32(right & 31));
  };
  Words result;
  for (int64_t i = 0; i < count; i += 2) {
    const Value low = dword(i);
    result.push_back(b_.concat(low, dword(i + 1)));
  }
  return result;
}

Integers::Words Integers::shift_words(Op op, Words words, Value amount) {
  if (const auto fixed = b_.constant_bits(amount)) return shift_words_by(op, words, static_cast<unsigned>(*fixed));
  const auto count = static_cast<int64_t>(words.size());
  const int64_t direction = op == Op::shl ? -1 : 1;
  const Value fill = op == Op::ashr ? b_.ashr_imm(words.back(), 63) : b_.b64(0);
  const auto at = [&](int64_t i) { return i >= 0 && i < count ? words[i] : fill; };
  Words next(count);
  for (int64_t step = 1; step < count; step *= 2) {
    const Value moves = b_.icmp_imm(IntPredicate::ne, b_.and_imm(amount, 64 * step), 0);
    for (int64_t i = 0; i < count; ++i) next[i] = b_.select(moves, at(i + direction * step), words[i]);
    words.swap(next);
  }
  const Op main = op == Op::shl ? Op::shl : Op::lshr;
  const Op other = op == Op::shl ? Op::lshr : Op::shl;
  const Value within = b_.and_imm(amount, 63);
  const Value rest = b_.bit_xor(within, b_.b32(63));
  for (int64_t i = 0; i < count; ++i) {
    const Value entering = b_.binary(other, b_.binary(other, at(i + direction), b_.b32(1)), rest);
    next[i] = b_.bit_or(b_.binary(main, words[i], within), entering);
  }
  return next;
}

Value Integers::compare_words(IntPredicate predicate, const Words& a, const Words& b) {
  constexpr auto to_unsigned = static_cast<uint8_t>(IntPredicate::slt) - static_cast<uint8_t>(IntPredicate::ult);
  const auto lower =
      ir::is_signed(predicate) ? static_cast<IntPredicate>(static_cast<uint8_t>(predicate) - to_unsigned) : predicate;
  Value result = b_.icmp(lower, a[0], b[0]);
  for (size_t i = 1; i < a.size(); ++i) {
    const Value here = b_.icmp(i + 1 == a.size() ? predicate : lower, a[i], b[i]);
    if (predicate <= IntPredicate::ne) {
      result = b_.binary(predicate == IntPredicate::eq ? Op::bit_and : Op::bit_or, result, here);
    } else {
      result = b_.select(b_.icmp(IntPredicate::eq, a[i], b[i]), result, here);
    }
  }
  return result;
}

/// Unsigned, one bit per iteration. The quotient's bits enter where the dividend's leave.
Parts Integers::wide_divide(Parts a, Parts b, bool remainder) {
  const unsigned width = total_width(a);
  const Words divisor = to_words(b, false);
  const size_t count = divisor.size();
  Words state = to_words(a, false);
  state.resize(2 * count, b_.b64(0));
  state.push_back(b_.b32(static_cast<uint32_t>(64 * count)));
  DoLoop loop(b_, state);
  const std::span<const Value> now = loop.variables();
  for (size_t i = 0; i < 2 * count; ++i) {
    state[i] = b_.shl_imm(now[i], 1);
    if (i != 0) state[i] = b_.bit_or(state[i], b_.lshr_imm(now[i - 1], 63));
  }
  const Words partial(state.begin() + static_cast<ptrdiff_t>(count), state.end() - 1);
  const Value carried = b_.icmp_imm(IntPredicate::slt, now[2 * count - 1], 0);
  const Value fits = b_.bit_or(carried, compare_words(IntPredicate::uge, partial, divisor));
  const Words reduced = add_words(Op::sub, partial, divisor);
  for (size_t i = 0; i < count; ++i) state[count + i] = b_.select(fits, reduced[i], partial[i]);
  state[0] = b_.bit_or(state[0], b_.zext(Type::b64, b_.zext(Type::b32, fits)));
  state.back() = b_.add_imm(now.back(), ~uint64_t{0});
  loop.repeat_while(b_.icmp_imm(IntPredicate::ne, state.back(), 0), state);
  if (remainder) state.erase(state.begin(), state.begin() + static_cast<ptrdiff_t>(count));
  return from_words(state, width);
}

/// The place of a constant's only set bit, if that is not the sign's.
std::optional<unsigned> Integers::exact_log2(Parts a) const {
  std::optional<unsigned> found;
  unsigned first = 0;
  for (const Part& limb : a) {
    const std::optional<uint64_t> bits = limb.is_undefined() ? std::nullopt : packer_.constant_bits(limb);
    if (!bits || (*bits != 0 && (found || !std::has_single_bit(*bits)))) return {};
    if (*bits != 0) found = first + std::countr_zero(*bits);
    first += limb.width;
  }
  return found != first - 1 ? found : std::nullopt;
}

Parts Integers::divide_by_power_of_two(Op op, Parts a, unsigned power) {
  const unsigned width = total_width(a);
  const auto shifted = [&](Op shift, Parts x, unsigned amount) { return binary(shift, x, constant(width, amount)); };
  if (op == Op::udiv) return shifted(Op::lshr, a, power);
  if (power == 0) return op == Op::sdiv ? a : constant(width, 0);
  const Parts fraction = shifted(Op::lshr, constant(width, -1), width - power);
  if (op == Op::urem) return binary(Op::bit_and, a, fraction);
  // A negative number is raised, so that it rounds towards zero.
  a = packer_.frozen(a);
  const Parts bias = binary(Op::bit_and, shifted(Op::ashr, a, width - 1), fraction);
  const Parts raised = binary(Op::add, a, bias);
  return op == Op::sdiv ? shifted(Op::ashr, raised, power)
                        : binary(Op::sub, binary(Op::bit_and, raised, fraction), bias);
}

Parts Integers::wide_binary(Op op, Parts a, Parts b) {
  const unsigned width = total_width(a);
  if (const auto power = has_trait(op, ir::Trait::division) ? exact_log2(b) : std::nullopt)
    return divide_by_power_of_two(op, a, *power);
  switch (op) {
    case Op::bit_and:
    case Op::bit_or:
    case Op::bit_xor: {
      const std::span<Part> result = packer_.allocate(a.size());
      for (size_t i = 0; i < a.size(); ++i) result[i] = binary(op, a[i], b[i]);
      return result;
    }
    case Op::add:
    case Op::sub:
    case Op::mul: {
      const Words x = to_words(a, false);
      const Words y = to_words(b, false);
      return from_words(op == Op::mul ? multiply_words(x, y) : add_words(op, x, y), width);
    }
    case Op::shl:
    case Op::lshr:
    case Op::ashr: {
      const Value amount = packer_.bits(b[0]);
      return from_words(shift_words(op, to_words(a, op == Op::ashr), amount), width);
    }
    case Op::udiv:
    case Op::urem: return wide_divide(a, b, op == Op::urem);
    case Op::sdiv:
    case Op::srem: {
      a = packer_.frozen(a);
      Value negative = is_negative(a);
      if (op == Op::sdiv) negative = b_.bit_xor(negative, is_negative(b));
      const Parts dividend = absolute(a);
      return negate_if(negative, wide_divide(dividend, absolute(b), op == Op::srem));
    }
    case Op::smin:
    case Op::smax:
    case Op::umin:
    case Op::umax: {
      a = packer_.frozen(a);
      b = packer_.frozen(b);
      const Value less = compare(op == Op::smin || op == Op::smax ? IntPredicate::slt : IntPredicate::ult, a, b);
      return op == Op::smin || op == Op::umin ? choose(less, a, b) : choose(less, b, a);
    }
    default: return saturate(op, a, b);
  }
}

Integers::Scaled Integers::significant_word(Parts a, bool is_signed) {
  const Words words = to_words(a, is_signed);
  const auto width = static_cast<unsigned>(64 * words.size());
  Words marks = words;
  if (is_signed) {
    const Value signs = b_.ashr_imm(words.back(), 63);
    for (Value& word : marks) word = b_.bit_xor(word, signs);
  }
  // A signed number keeps one sign bit.
  const Value spare = b_.add_imm(count_bits(Op::leading_zeros, from_words(marks, width)), is_signed ? ~uint64_t{0} : 0);
  const Value amount = b_.binary(Op::umin, spare, b_.b32(width - 64));
  const Words normal = shift_words(Op::shl, words, amount);
  Value lower = b_.b64(0);
  for (size_t i = 0; i + 1 < normal.size(); ++i) lower = b_.bit_or(lower, normal[i]);
  const Value sticky = b_.zext(Type::b64, b_.zext(Type::b32, b_.icmp_imm(IntPredicate::ne, lower, 0)));
  return {b_.bit_or(normal.back(), sticky), b_.sub(b_.b32(width - 64), amount)};
}

Parts Integers::wide_from_float(Value value, unsigned width, bool is_signed, bool saturate, Flag flags) {
  using ir::FloatPredicate;
  const Value x = b_.type(value) == Type::b64 ? value : b_.convert(Op::fconvert, Type::b64, value, flags);
  const Value size = b_.unary(Op::fabs, x);
  const Value excess = b_.add_imm(b_.convert(Op::frexp_exponent, Type::b32, size), -uint64_t{64});
  const Value scale = b_.binary(Op::smax, excess, b_.b32(0));
  const Value top = b_.convert(Op::fptoui, Type::b64, b_.binary(Op::ldexp, size, b_.neg(scale)), flags);
  const Parts unscaled = from_unsigned(top, width);
  Parts result = binary(Op::shl, unscaled, from_unsigned(scale, width));
  const Value negative = b_.fcmp(FloatPredicate::olt, x, b_.b64(0));
  if (is_signed) result = negate_if(negative, result);
  if (!saturate) return result;
  const double bound = std::ldexp(1.0, static_cast<int>(is_signed ? width - 1 : width));
  const Value too_large = b_.fcmp(FloatPredicate::oge, size, b_.real(Type::b64, bound));
  result = choose(too_large, is_signed ? signed_limit(negative, width) : constant(width, -1), result);
  return is_signed ? result : choose(negative, constant(width, 0), result);
}

}  // namespace comber::import

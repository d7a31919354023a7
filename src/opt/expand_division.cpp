// Integer division and the high halves of products.
#include <bit>
#include <optional>

#include "ir/match.h"
#include "opt/expansions.h"

namespace comber::opt {
namespace {

using ir::IntPredicate;
using Wide = unsigned __int128;

struct Magic {
  uint64_t factor;
  unsigned shift;
};

/// The least shift for which `n * factor >> (width + shift)` is `n / divisor` for all n up to `most`, with a factor of
/// `width` bits (Granlund and Montgomery, 1994). With `is_signed`, only a negative n reaches `most`.
std::optional<Magic> find_magic(uint64_t divisor, uint64_t most, unsigned width, bool is_signed = false) {
  for (unsigned shift = 0; shift < width; ++shift) {
    const Wide power = Wide{1} << (width + shift);
    const Wide factor = power / divisor + 1;
    if (factor >> width != 0) break;
    if ((factor * divisor - power) * most < power + (is_signed ? 1 : 0))
      return Magic{static_cast<uint64_t>(factor), shift};
  }
  return std::nullopt;
}

uint64_t odd_inverse(uint64_t odd) {
  uint64_t inverse = odd;
  for (int i = 0; i < 5; ++i) inverse *= 2 - odd * inverse;
  return inverse;
}

struct Division {
  Value quotient;
  Value remainder;
};

class Divider : ir::Matcher {
 public:
  Divider(ir::Builder& builder, Type type) : Matcher(builder.function()), b_(builder), type_(type) {}

  Value expand(const ir::Node& node, std::vector<GuardedDivision>* earlier) {
    const Value n = node.args[0];
    const Value d = node.args[1];
    const bool is_signed = node.op == Op::sdiv || node.op == Op::srem;
    const bool wants_quotient = node.op == Op::udiv || node.op == Op::sdiv;
    if (equals(d, 0)) return b_.undef(type_);
    if (is_constant(d)) {
      const Value quotient = has_any(node.flags, Flag::exact) ? exact_by_constant(n, bits(d), is_signed)
                             : is_signed                      ? signed_by_constant(n, sign_extend(bits(d), size()))
                                                              : unsigned_by_constant(n, bits(d));
      return wants_quotient ? quotient : remainder_by_constant(n, quotient, d, is_signed);
    }
    if (earlier != nullptr && may_be_either_size(n, d, is_signed)) {
      const GuardedDivision& both = find_or_add(*earlier, n, d, is_signed);
      return wants_quotient ? both.quotient : both.remainder;
    }
    const Division result = is_signed ? divide_signed(n, d) : divide(n, d, most(n));
    return wants_quotient ? result.quotient : result.remainder;
  }

 private:
  [[nodiscard]] unsigned size() const { return bit_width(type_); }
  Value constant(uint64_t number) { return b_.constant(type_, number); }

  [[nodiscard]] bool may_be_either_size(Value n, Value d, bool is_signed) const {
    if (type_ != Type::b64 || (known(n).one | known(d).one) >> 32 != 0) return false;
    return !(fits_u32(n) && fits_u32(d)) && !(is_signed && fits_i32(n) && fits_i32(d));
  }

  const GuardedDivision& find_or_add(std::vector<GuardedDivision>& earlier, Value n, Value d, bool is_signed) {
    constexpr size_t most_compared = 128;
    for (const GuardedDivision& other : std::span(earlier).last(std::min(earlier.size(), most_compared))) {
      if (other.numerator == n && other.denominator == d && other.is_signed == is_signed) return other;
    }
    return earlier.emplace_back(divide_guarded(n, d, is_signed));
  }

  /// Indices are often 64 bits wide and seldom that large, and the long sequence needs doubles, which many chips are
  /// slow at.
  GuardedDivision divide_guarded(Value n, Value d, bool is_signed) {
    const Division narrow = divide(b_.low(n), b_.low(d), std::min<uint64_t>(most(n), 0xffffffff));
    const Division fast{b_.zext(Type::b64, narrow.quotient), b_.zext(Type::b64, narrow.remainder)};
    const BlockId wide = b_.new_block();
    const BlockId join = b_.new_block();
    const Value high = b_.high(n);
    b_.branch(b_.icmp_imm(IntPredicate::ne, b_.bit_or(high, b_.high(d)), 0), wide, join);
    b_.set_block(wide);
    const Division slow = is_signed ? divide_signed(n, d) : divide_64(n, d);
    b_.jump(join);
    b_.set_block(join);
    const GuardedDivision result{n, d, is_signed, b_.phi(Type::b64), b_.phi(Type::b64)};
    b_.set_phi_args(result.quotient, std::array{fast.quotient, slow.quotient});
    b_.set_phi_args(result.remainder, std::array{fast.remainder, slow.remainder});
    return result;
  }

  Value remainder_by_constant(Value n, Value quotient, Value d, bool is_signed) {
    const Value remainder = b_.sub(n, b_.mul(quotient, d));
    // The range may rest on the numerator's flags, so the difference must be poison whenever that is.
    if (!is(remainder, Op::sub) || arg(remainder, 0) != n) return remainder;
    const ir::KnownBits range = ir::known_range(0, bits(d) - 1, size());
    if (!is_signed) b_.claim(remainder, range);
    if (is_signed && non_negative(d)) b_.claim(remainder, {.sign_bits = range.sign_bits});
    return remainder;
  }

  Value exact_by_constant(Value n, uint64_t divisor, bool is_signed) {
    const unsigned twos = std::countr_zero(divisor);
    const uint64_t odd = is_signed ? sign_extend(divisor, size()) >> twos : divisor >> twos;
    return b_.mul(is_signed ? b_.ashr_imm(n, twos) : b_.lshr_imm(n, twos), constant(odd_inverse(odd)));
  }

  Value unsigned_by_constant(Value n, uint64_t divisor) {
    if (std::has_single_bit(divisor)) return b_.lshr_imm(n, std::countr_zero(divisor));
    if (divisor > most(n) / 2) return b_.select(b_.icmp_imm(IntPredicate::uge, n, divisor), constant(1), constant(0));
    // A small number leaves room for the whole product, which the fast 24-bit multiplier can make.
    if (const unsigned shift = std::bit_width(most(n)) + std::bit_width(divisor); most(n) >> 15 == 0)
      return b_.lshr_imm(b_.mul(n, constant((uint64_t{1} << shift) / divisor + 1)), shift);
    if (const std::optional<Magic> magic = find_magic(divisor, most(n), size())) {
      return b_.lshr_imm(multiply_high(b_, Op::umul_high, n, constant(magic->factor)), magic->shift);
    }
    if (const unsigned twos = std::countr_zero(divisor); twos != 0) {
      return unsigned_by_constant(b_.lshr_imm(n, twos), divisor >> twos);
    }
    // The factor needs one more bit, which adding n supplies.
    const unsigned shift = std::bit_width(divisor);
    const auto factor = static_cast<uint64_t>((Wide{1} << (size() + shift)) / divisor + 1);
    const Value high = multiply_high(b_, Op::umul_high, n, constant(factor));
    return b_.lshr_imm(b_.add(b_.lshr_imm(b_.sub(n, high), 1), high), shift - 1);
  }

  /// The quotient of a number between `-most` and `most`, less one if that is negative.
  Value floor_by_constant(Value n, uint64_t most, uint64_t divisor) {
    if (const unsigned shift = std::bit_width(most) + std::bit_width(divisor); most >> 15 == 0)
      return b_.ashr_imm(b_.mul(n, constant((uint64_t{1} << shift) / divisor + 1)), shift);
    // For numbers of one bit less than the width, a factor always exists.
    const Magic magic = find_magic(divisor, most, size(), true).value_or(Magic{});
    const Value high = multiply_high(b_, Op::smul_high, n, constant(magic.factor));
    return b_.ashr_imm(magic.factor >> (size() - 1) != 0 ? b_.add(high, n) : high, magic.shift);
  }

  Value signed_by_constant(Value n, int64_t divisor) {
    const uint64_t magnitude = divisor < 0 ? 0 - static_cast<uint64_t>(divisor) : divisor;
    const Value sign = b_.ashr_imm(n, size() - 1);
    Value quotient = n;
    if (!std::has_single_bit(magnitude)) {
      const uint64_t most = uint64_t{1} << (size() - known(n).sign_bits);
      if (magnitude > most) return constant(0);
      const Value floor = floor_by_constant(n, most, magnitude);
      quotient = b_.sub(floor, sign);
      // What follows can often use the 24-bit multiplier, if it knows how small the quotient is.
      if (is(quotient, Op::sub) && arg(quotient, 0) == floor)
        b_.claim(quotient, {.sign_bits = ir::known_range(0, most / magnitude, size()).sign_bits});
    } else if (const unsigned twos = std::countr_zero(magnitude); twos != 0) {
      quotient = b_.ashr_imm(b_.add(n, b_.lshr_imm(twos == 1 ? n : sign, size() - twos)), twos);
    }
    return divisor < 0 ? b_.neg(quotient) : quotient;
  }

  Value sign_of(Value x) {
    const Value sign = b_.ashr_imm(type(x) == Type::b64 ? b_.high(x) : x, 31);
    return type_ == Type::b64 ? b_.concat(sign, sign) : sign;
  }
  Value with_sign(Value x, Value sign) { return b_.sub(b_.bit_xor(x, sign), sign); }
  Value magnitude_of(Value x) {
    if (type_ == Type::b32) return b_.unary(Op::iabs, x);
    return fits_i32(x) ? b_.zext(Type::b64, b_.unary(Op::iabs, b_.low(x))) : with_sign(x, sign_of(x));
  }

  Division divide_signed(Value n, Value d) {
    const Division plain = divide(magnitude_of(n), magnitude_of(d), uint64_t{1} << (size() - known(n).sign_bits));
    return {with_sign(plain.quotient, b_.bit_xor(sign_of(n), sign_of(d))), with_sign(plain.remainder, sign_of(n))};
  }

  /// Unsigned division of a numerator that is at most `limit`.
  Division divide(Value n, Value d, uint64_t limit) {
    if (type(n) == Type::b32) return limit <= 1U << 20 ? divide_small(n, d) : divide_32(n, d, limit);
    if (!fits_u32(n) || !fits_u32(d)) return divide_64(n, d);
    const Division narrow = divide(b_.low(n), b_.low(d), limit);
    return {b_.zext(Type::b64, narrow.quotient), b_.zext(Type::b64, narrow.remainder)};
  }

  Value float_reciprocal(Value d) { return b_.unary(Op::hw_rcp, b_.convert(Op::uitofp, Type::b32, d)); }

  /// (n + 1/2) / d is at least 1 / 2d from any integer, and the float's error stays below 2^20 / d * 2^-22.
  Division divide_small(Value n, Value d) {
    const Value centred = b_.binary(Op::fadd, b_.convert(Op::uitofp, Type::b32, n), b_.real(Type::b32, 0.5));
    const Value quotient = b_.convert(Op::fptoui, Type::b32, fmul(b_, centred, float_reciprocal(d)));
    const Value bounded = b_.and_imm(quotient, 0xffffff);
    return {quotient, b_.sub(n, b_.mul(fits_u24(d) ? bounded : quotient, d))};
  }

  /// One Newton step leaves the inverse less than 2 below 2^32 / d, in any rounding mode. So the first quotient is at
  /// most 2 too low, and at most 1 if n is no more than 2^31.
  Division divide_32(Value n, Value d, uint64_t limit) {
    const Value scaled = fmul(b_, float_reciprocal(d), b_.real(Type::b32, 0x1p32 - 0x1p11));
    const Value rough = b_.convert(Op::fptoui, Type::b32, scaled);
    const Value inverse = b_.add(rough, b_.binary(Op::umul_high, rough, b_.mul(b_.neg(d), rough)));
    const Value quotient = b_.binary(Op::umul_high, n, inverse);
    const Division once = corrected({quotient, b_.sub(n, b_.mul(quotient, d))}, d);
    return limit <= uint64_t{1} << 31 ? once : corrected(once, d);
  }

  /// A double's reciprocal, about 2^-40 too small, gives 39 bits of the quotient and then the rest, at most 1 too low.
  Division divide_64(Value n, Value d) {
    const Value divisor = convert(b_, Op::uitofp, Type::b64, d);
    const Value rough = b_.unary(Op::hw_rcp, divisor);
    const Value inverse = fma(b_, residual(b_, divisor, rough, b_.real(Type::b64, 1 - 0x1p-40)), rough, rough);
    const auto estimate = [&](Value x, Type to) {
      return convert(b_, Op::fptoui, to, fmul(b_, convert(b_, Op::uitofp, Type::b64, x), inverse), Flag::nsw);
    };
    const Value first = estimate(n, Type::b64);
    const Value rest = b_.sub(n, b_.mul(first, d));
    const Value second = estimate(rest, Type::b32);
    const Value remainder = b_.sub(rest, b_.mul(b_.zext(Type::b64, second), d));
    const Value is_low = b_.icmp(IntPredicate::uge, remainder, d);
    return {b_.add(first, b_.zext(Type::b64, b_.add(second, b_.zext(Type::b32, is_low)))),
            b_.select(is_low, b_.sub(remainder, d), remainder)};
  }

  Division corrected(Division low, Value d) {
    const Value is_low = b_.icmp(IntPredicate::uge, low.remainder, d);
    return {b_.add(low.quotient, b_.zext(Type::b32, is_low)),
            b_.binary(Op::umin, low.remainder, b_.sub(low.remainder, d))};
  }

  ir::Builder& b_;
  Type type_;
};

}  // namespace

Value expand_division(ir::Builder& b, const ir::Node& node, std::vector<GuardedDivision>* earlier) {
  return Divider(b, node.type).expand(node, earlier);
}

Value multiply_high(ir::Builder& b, Op op, Value x, Value y) {
  if (b.type(x) == Type::b32) return b.binary(op, x, y);
  const auto wide = [&](Value half) { return b.zext(Type::b64, half); };
  const auto multiply_add = [&](Value p, Value q, Value r) { return b.add(b.mul(wide(p), wide(q)), wide(r)); };
  const Value first = multiply_add(b.high(x), b.low(y), b.binary(Op::umul_high, b.low(x), b.low(y)));
  const Value second = multiply_add(b.low(x), b.high(y), b.low(first));
  const Value high = b.add(multiply_add(b.high(x), b.high(y), b.high(first)), wide(b.high(second)));
  if (op == Op::umul_high) return high;
  return b.sub(b.sub(high, b.bit_and(b.ashr_imm(x, 63), y)), b.bit_and(b.ashr_imm(y, 63), x));
}

}  // namespace comber::opt

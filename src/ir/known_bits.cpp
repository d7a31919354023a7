#include "ir/known_bits.h"

#include <algorithm>
#include <optional>

#include "ir/intrinsics.h"

namespace comber::ir {
namespace {

uint8_t clamp_sign_bits(int count, unsigned width) {
  return static_cast<uint8_t>(std::clamp(count, 1, static_cast<int>(width)));
}

/// Counts known top bits as sign bits.
KnownBits finish(KnownBits known, unsigned width) {
  const uint64_t mask = low_mask(width);
  known.zero &= mask;
  known.one &= mask;
  const int top = std::countl_one(std::max(known.zero, known.one) << (64 - width));
  known.sign_bits = clamp_sign_bits(std::max<int>(top, known.sign_bits), width);
  return known;
}

KnownBits at_most(uint64_t most) { return {~low_mask(std::bit_width(most)), 0, 1}; }
KnownBits inverted(KnownBits a) { return {a.one, a.zero, a.sign_bits}; }

KnownBits sum(KnownBits a, KnownBits b, bool carry, unsigned width) {
  const uint64_t largest = ~a.zero + ~b.zero + (carry ? 1 : 0);
  const uint64_t smallest = a.one + b.one + (carry ? 1 : 0);
  const uint64_t carry_known = ~(largest ^ a.zero ^ b.zero) | (smallest ^ a.one ^ b.one);
  const uint64_t known = (a.zero | a.one) & (b.zero | b.one) & carry_known;
  return {~largest & known, smallest & known, clamp_sign_bits(std::min(a.sign_bits, b.sign_bits) - 1, width)};
}

/// The sum's sign bits, from the ends of its range.
KnownBits with_signed_range(KnownBits result, KnownBits a, KnownBits b, unsigned width) {
  if (a.sign_bits < 2 || b.sign_bits < 2 || is_non_negative(result, width)) return result;
  const int64_t least = signed_min(a, width) + signed_min(b, width);
  const int64_t most = signed_max(a, width) + signed_max(b, width);
  const auto size = static_cast<uint64_t>((least ^ least >> 63) | (most ^ most >> 63));
  result.sign_bits = clamp_sign_bits(static_cast<int>(width - std::bit_width(size)), width);
  return result;
}

KnownBits product(KnownBits a, KnownBits b, unsigned width) {
  KnownBits result{low_mask(trailing_zeros(a) + trailing_zeros(b)), 0, 1};
  uint64_t most = 0;
  if (!__builtin_mul_overflow(unsigned_max(a, width), unsigned_max(b, width), &most)) result.zero |= at_most(most).zero;
  result.sign_bits = clamp_sign_bits(a.sign_bits + b.sign_bits - 1 - static_cast<int>(width), width);
  return result;
}

KnownBits shifted(Op op, KnownBits a, unsigned amount, unsigned width) {
  if (op == Op::shl) {
    return {a.zero << amount | low_mask(amount), a.one << amount,
            clamp_sign_bits(a.sign_bits - static_cast<int>(amount), width)};
  }
  if (op == Op::lshr) return {a.zero >> amount | ~low_mask(width - amount), a.one >> amount, 1};
  return {static_cast<uint64_t>(sign_extend(a.zero, width) >> amount),
          static_cast<uint64_t>(sign_extend(a.one, width) >> amount),
          clamp_sign_bits(a.sign_bits + static_cast<int>(amount), width)};
}

KnownBits shift(Op op, KnownBits a, KnownBits amount, unsigned width) {
  const auto least = static_cast<unsigned>(amount.one & (width - 1));
  const auto most = static_cast<unsigned>(~amount.zero & (width - 1));
  if (least == most) return shifted(op, a, least, width);
  const unsigned active = active_bits(a, width);
  if (op == Op::shl) return {low_mask(trailing_zeros(a) + least) | ~low_mask(active + most), 0, 1};
  if (op == Op::lshr || active < width) return at_most(unsigned_max(a, width) >> least);
  return {0, 0, clamp_sign_bits(a.sign_bits + static_cast<int>(least), width)};
}

/// The low `from` bits of `a`, extended to `to`.
KnownBits extended(KnownBits a, unsigned from, unsigned to, bool is_signed) {
  if (!is_signed) return {a.zero | ~low_mask(from), a.one & low_mask(from), 1};
  return {static_cast<uint64_t>(sign_extend(a.zero, from)), static_cast<uint64_t>(sign_extend(a.one, from)),
          static_cast<uint8_t>(a.sign_bits + to - from)};
}

KnownBits joined(KnownBits low, KnownBits high, unsigned half) {
  return {low.zero | high.zero << half, low.one | high.one << half, high.sign_bits};
}

KnownBits permuted(KnownBits high, KnownBits low, uint64_t selector) {
  const KnownBits source = joined(low, high, 32);
  KnownBits result;
  for (unsigned shift = 0; shift < 32; shift += 8) {
    const unsigned pick = selector >> shift & 0xff;
    if (pick < 8) {
      result.zero |= (source.zero >> pick * 8 & 0xff) << shift;
      result.one |= (source.one >> pick * 8 & 0xff) << shift;
    } else if (pick >= 12) {
      (pick == 12 ? result.zero : result.one) |= uint64_t{0xff} << shift;
    }
  }
  return result;
}

bool is_aligned_pointer(Input input) { return input >= Input::dispatch_ptr && input <= Input::implicitarg_ptr; }

class Analysis {
 public:
  Analysis(const Function& function, Value value)
      : function_(function), inst_(function[value]), width_(bit_width(inst_.type)) {}

  [[nodiscard]] KnownBits run() const {
    switch (inst_.op) {
      case Op::constant: return {~inst_.bits(), inst_.bits(), 1};
      case Op::frame_address: return {low_mask(std::countr_zero(function_.slots[inst_.aux].alignment)) | ~low_mask(28)};
      case Op::input: return is_aligned_pointer(static_cast<Input>(inst_.aux)) ? KnownBits{3} : KnownBits{};
      case Op::freeze: return arg(0).defined ? arg(0) : KnownBits{};
      case Op::select: return either(arg(1), arg(2));
      case Op::concat: return joined(arg(0), arg(1), 32);
      case Op::pack16: return joined(arg(0), arg(1), 16);
      case Op::extract: return arg_width() == 64 ? slice(inst_.aux * 32) : KnownBits{};
      case Op::trunc16: return slice(0);
      case Op::zext:
      case Op::sext: return extended(arg(0), arg_width(), width_, inst_.op == Op::sext);
      case Op::ubfe:
      case Op::sbfe: return field();
      case Op::perm: return constant(2) ? permuted(arg(0), arg(1), arg(2).one) : KnownBits{};
      case Op::popcount: return at_most(std::popcount(unsigned_max(arg(0), arg_width())));
      case Op::leading_zeros:
      case Op::trailing_zeros: return arg(0).one != 0 ? at_most(arg_width() - 1) : KnownBits{0, 0, 26};
      case Op::iabs: return arg(0).sign_bits > 1 ? KnownBits{~low_mask(width_ + 1 - arg(0).sign_bits)} : KnownBits{};
      case Op::fabs: return {uint64_t{1} << (width_ - 1)};
      case Op::frexp_exponent: return {0, 0, 20};
      case Op::load: return loaded();
      case Op::intrinsic: return intrinsic();
      default: return kind(inst_.op) == OpKind::integer && inst_.arg_count == 2 ? binary(arg(0), arg(1)) : KnownBits{};
    }
  }

  [[nodiscard]] bool is_defined() const {
    const PoisonRule rule = info(inst_.op).poison;
    if (rule == PoisonRule::never) return true;
    if (rule == PoisonRule::unknown) {
      if (!is_memory(inst_.op)) return false;
      const Space space = function_.memory[inst_.aux].access.space;
      return space != Space::scratch && space != Space::flat;
    }
    for (unsigned i = 0; i < inst_.arg_count; ++i) {
      if (!arg(i).defined) return false;
    }
    return !inst_.has(Flag::nuw | Flag::nsw | Flag::exact) && !has_trait(inst_.op, Trait::division);
  }

 private:
  [[nodiscard]] Value operand(unsigned position) const { return function_.arg_pool[inst_.first_arg + position]; }
  [[nodiscard]] KnownBits arg(unsigned position) const { return function_.known[operand(position)]; }
  [[nodiscard]] bool constant(unsigned position) const { return function_[operand(position)].op == Op::constant; }
  [[nodiscard]] unsigned arg_width() const { return bit_width(function_[operand(0)].type); }

  [[nodiscard]] KnownBits slice(unsigned first) const {
    const KnownBits a = arg(0);
    const int dropped = static_cast<int>(arg_width() - first - width_);
    return {a.zero >> first, a.one >> first, clamp_sign_bits(a.sign_bits - dropped, width_)};
  }

  [[nodiscard]] KnownBits field() const {
    const bool is_signed = inst_.op == Op::sbfe;
    if (!constant(2)) return {};
    const unsigned size = arg(2).one & 31;
    if (size == 0) return {~uint64_t{0}};
    KnownBits moved = shift(is_signed ? Op::ashr : Op::lshr, arg(0), arg(1), 32);
    moved.sign_bits = 1;
    return extended(moved, size, 32, is_signed);
  }

  [[nodiscard]] KnownBits loaded() const {
    const Memory& memory = function_.memory[inst_.aux];
    const unsigned bits = memory.access.bytes * 8U;
    return bits != 0 && bits < width_ ? extended({}, bits, width_, memory.sign_extend) : KnownBits{};
  }

  [[nodiscard]] KnownBits intrinsic() const {
    // An intrinsic reads its operands as if frozen.
    if (inst_.arg_count == 0 || !arg(inst_.arg_count - 1).defined) return {};
    switch (static_cast<Intrinsic>(inst_.aux)) {
      case Intrinsic::readlane:
      case Intrinsic::readfirstlane: return same_in_all_lanes();
      case Intrinsic::mbcnt_lo: return at_most(unsigned_max(arg(1), 32) + 32);
      case Intrinsic::mbcnt_hi: return lane_count_high();
      default: return {};
    }
  }

  /// `readlane` may name an inactive lane, whose register holds anything.
  [[nodiscard]] KnownBits same_in_all_lanes() const {
    return static_cast<Intrinsic>(inst_.aux) == Intrinsic::readfirstlane ? arg(0) : KnownBits{};
  }

  [[nodiscard]] KnownBits lane_count_high() const {
    const Value low = operand(1);
    const bool chained =
        function_[low].op == Op::intrinsic && static_cast<Intrinsic>(function_[low].aux) == Intrinsic::mbcnt_lo;
    if (chained && function_.known[function_.arg(low, 1)].defined)
      return at_most(unsigned_max(function_.known[function_.arg(low, 1)], 32) + 63);
    return at_most(unsigned_max(arg(1), 32) + 31);
  }

  /// Without signed overflow, sums, products and left shifts of non-negative numbers are not negative.
  [[nodiscard]] KnownBits keep_sign(KnownBits result, KnownBits a, KnownBits b) const {
    const uint64_t sign = uint64_t{1} << (width_ - 1);
    if (inst_.has(Flag::nsw) && (result.one & sign) == 0) result.zero |= a.zero & b.zero & sign;
    return result;
  }

  [[nodiscard]] KnownBits binary(KnownBits a, KnownBits b) const {
    const uint8_t common_sign = std::min(a.sign_bits, b.sign_bits);
    const uint64_t a_max = unsigned_max(a, width_);
    const uint64_t b_max = unsigned_max(b, width_);
    switch (inst_.op) {
      case Op::add: return keep_sign(with_signed_range(sum(a, b, false, width_), a, b, width_), a, b);
      case Op::sub: return sum(a, inverted(b), true, width_);
      case Op::mul: return keep_sign(product(a, b, width_), a, b);
      case Op::bit_and: return {a.zero | b.zero, a.one & b.one, common_sign};
      case Op::bit_or: return {a.zero & b.zero, a.one | b.one, common_sign};
      case Op::bit_xor: return {(a.zero & b.zero) | (a.one & b.one), (a.zero & b.one) | (a.one & b.zero), common_sign};
      case Op::shl: return keep_sign(shift(Op::shl, a, b, width_), a, a);
      case Op::lshr:
      case Op::ashr: return shift(inst_.op, a, b, width_);
      case Op::umin: return both(either(a, b), at_most(std::min(a_max, b_max)));
      case Op::umax: return either(a, b);
      case Op::smin:
        return both(either(a, b), at_most(is_non_negative(either(a, b), width_) ? std::min(a_max, b_max) : ~0ULL));
      case Op::smax: return both(either(a, b), {(a.zero | b.zero) & uint64_t{1} << (width_ - 1)});
      case Op::umul_high: return width_ == 32 ? at_most(a_max * b_max >> 32) : KnownBits{};
      case Op::udiv: return at_most(a_max / std::max<uint64_t>(b.one, 1));
      case Op::urem: return at_most(std::min(a_max, b_max - 1));
      case Op::sdiv: return {0, 0, clamp_sign_bits(a.sign_bits - 1, width_)};
      case Op::srem: return {0, 0, std::max(a.sign_bits, b.sign_bits)};
      case Op::usub_sat: return at_most(a_max);
      default: return {};
    }
  }

  const Function& function_;
  const Inst& inst_;
  unsigned width_;
};

}  // namespace

KnownBits known_constant(uint64_t bits, unsigned width) { return finish({~bits, bits, 1, true}, width); }

KnownBits known_range(uint64_t least, uint64_t most, unsigned width) {
  const uint64_t shared = ~low_mask(std::bit_width(least ^ most));
  return finish({~most & shared, most & shared, 1}, width);
}

int64_t signed_min(KnownBits known, unsigned width) {
  const uint64_t sign = uint64_t{1} << (width - 1);
  return std::max(sign_extend(known.one | (sign & ~known.zero), width),
                  static_cast<int64_t>(~low_mask(width - known.sign_bits)));
}

int64_t signed_max(KnownBits known, unsigned width) {
  const uint64_t sign = uint64_t{1} << (width - 1);
  return std::min(sign_extend(~known.zero & ~(sign & ~known.one), width),
                  static_cast<int64_t>(low_mask(width - known.sign_bits)));
}

KnownBits compute_known_bits(const Function& function, Value value) {
  const Type type = function[value].type;
  if (type == Type::none) return {};
  const Analysis analysis(function, value);
  KnownBits known = type > Type::b64 ? KnownBits{} : finish(analysis.run(), bit_width(type));
  known.defined = analysis.is_defined();
  known.stated = false;
  return known;
}

}  // namespace comber::ir

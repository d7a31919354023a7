// The rules of `combine` for comparisons and selects.
#include <algorithm>
#include <bit>

#include "ir/properties.h"
#include "opt/byte_permutes.h"
#include "opt/combiner.h"
#include "opt/linear_form.h"

namespace comber::opt {

/// Whether `value` is `key == k ? constant : other`, for a k that could index eight bytes.
bool Combiner::is_case(Value value) const {
  if (!is(value, Op::select) || type(value) != Type::b32 || !is_constant(arg(value, 1))) return false;
  const Value test = arg(value, 0);
  return is_imm(test, Op::icmp) && aux(test) == static_cast<uint32_t>(ir::IntPredicate::eq) && immediate(test) < 8 &&
         type(arg(test, 0)) == Type::b32;
}

/// A chain of cases for the keys from zero up, whose constants lie in one byte, becomes a permute of a table.
Value Combiner::look_up(Value chain) {
  if (!is_case(chain) || !divergent(key_of(chain))) return no_value;
  const Value key = key_of(chain);
  std::array<uint64_t, 8> results{};
  uint64_t all_bits = 0;
  unsigned seen = 0;
  Value rest = chain;
  for (; is_case(rest) && key_of(rest) == key && (rest == chain || is_sole_use(rest)); rest = arg(rest, 2)) {
    const uint64_t index = immediate(arg(rest, 0));
    if ((seen >> index & 1) != 0) break;
    seen |= 1U << index;
    all_bits |= results[index] = bits(arg(rest, 1));
  }
  const unsigned shift = std::countr_zero(all_bits | 1U << 24) / 8 * 8;
  if (seen < 15 || !std::has_single_bit(seen + 1) || all_bits >> shift > 0xff) return no_value;
  uint64_t table = 0;
  for (unsigned index = 0; index < results.size(); ++index) table |= results[index] >> shift << index * 8;
  // The other bytes of the selector pick a zero: the table's first entry, or else the constant one.
  const uint32_t others = results[0] == 0 ? 0 : 0x0c0c0c0c & ~(0xffU << shift);
  const Value moved = b_.shl_imm(key, shift);
  const Value selector = b_.bit_or(moved, b_.b32(others));
  const Value entry = b_.op(Op::perm, Type::b32, {b_.b32(table >> 32), b_.b32(static_cast<uint32_t>(table)), selector});
  return b_.select(b_.icmp_imm(ir::IntPredicate::ult, key, std::countr_one(seen)), entry, rest);
}

/// If `test` gives `when_set` just where a dword has a bit set, that bit in every place; otherwise no_value.
Value Combiner::tested_bit(Value test, bool when_set) {
  const auto predicate = static_cast<uint32_t>(when_set ? ir::IntPredicate::ne : ir::IntPredicate::eq);
  if (!is(test, Op::icmp) || aux(test) != predicate || !equals(arg(test, 1), 0)) return no_value;
  const Value masked = arg(test, 0);
  if (!is(masked, Op::bit_and) || type(masked) != Type::b32) return no_value;
  for (unsigned side = 0; side < 2; ++side) {
    const Value bit = arg(masked, side);
    if (is(bit, Op::shl) && equals(arg(bit, 0), 1))
      return b_.ternary(Op::sbfe, arg(masked, 1 - side), arg(bit, 1), b_.b32(1));
  }
  return no_value;
}

/// Where a select cannot read an SGPR beside its mask, several that choose between one and zero share a vector mask.
Value Combiner::mask_uniform(Value choice) {
  const Value condition = arg(choice, 0);
  if (type(choice) != Type::b32 || !divergent(condition) || condition >= uses_.size() || uses_[condition] < 2)
    return no_value;
  const unsigned side = equals(arg(choice, 1), 0) ? 2 : 1;
  const Value kept = arg(choice, side);
  if (!equals(arg(choice, 3 - side), 0) || divergent(kept) || is_constant(kept)) return no_value;
  if (const Value bit = tested_bit(condition, side == 1); bit != no_value) return b_.bit_and(bit, kept);
  if (!reads_one_scalar_) return no_value;
  return b_.bit_and(b_.select(condition, b_.b32(side == 1 ? ~0U : 0), b_.b32(side == 1 ? 0 : ~0U)), kept);
}

/// A pack takes an upper half as cheaply as a lower one, so `c ? k : x >> 16` may choose before it shifts.
Value Combiner::choose_upper_half(Value half) {
  const auto inside = [&](Value x) { return is(x, Op::trunc16) && is_sole_use(x) ? arg(x, 0) : x; };
  const Value choice = inside(half);
  if (!is(choice, Op::select) || !is_sole_use(choice)) return half;
  const unsigned side = is_constant(arg(choice, 1)) ? 2 : 1;
  const Value shift = inside(arg(choice, side));
  const Value other = arg(choice, 3 - side);
  if (!is_constant(other) || !is_imm(shift, Op::lshr) || amount(shift) != 16 || !is_sole_use(shift)) return half;
  ir::Node wide{Op::select, Type::b32, Flag::none, 0, 3, {arg(choice, 0)}};
  wide.args[side] = arg(shift, 0);
  wide.args[3 - side] = b_.b32(static_cast<uint32_t>(bits(other) << 16));
  return b_.trunc16(b_.lshr_imm(b_.make(wide), 16));
}

Value Combiner::pack(Value value) {
  const Value low = choose_upper_half(arg(value, 0));
  const Value high = choose_upper_half(arg(value, 1));
  return low != arg(value, 0) || high != arg(value, 1) ? b_.pack16(low, high) : form_permute(b_, uses_, value);
}

/// Many small lane values compare with one uniform b64 in 32 bits, once that is clamped.
Value Combiner::compare_with_uniform(Value test) {
  const unsigned side = divergent(arg(test, 0)) ? 0 : 1;
  const Value small = arg(test, side);
  const Value bound = arg(test, 1 - side);
  if (type(small) != Type::b64 || !divergent(small) || divergent(bound) || most(small) >= 0xffffffff ||
      static_cast<ir::IntPredicate>(aux(test)) >= ir::IntPredicate::slt || bound >= uses_.size() || uses_[bound] < 3) {
    return no_value;
  }
  ir::Node narrow{Op::icmp, Type::b1, Flag::none, aux(test), 2};
  narrow.args[side] = b_.low(small);
  const Value fits = b_.icmp_imm(ir::IntPredicate::eq, b_.high(bound), 0);
  narrow.args[1 - side] = b_.select(fits, b_.low(bound), b_.b32(0xffffffff));
  return b_.make(narrow);
}

/// A uniform condition holds in some lane just if it holds.
Value Combiner::test_in_any_lane(Value test) {
  const Value ballot = arg(test, 0);
  const auto predicate = static_cast<ir::IntPredicate>(aux(test));
  if (!is(ballot, Op::intrinsic) || aux(ballot) != static_cast<uint32_t>(ir::Intrinsic::ballot) ||
      divergent(arg(ballot, 0)) || predicate > ir::IntPredicate::ne || !equals(arg(test, 1), 0))
    return no_value;
  return predicate == ir::IntPredicate::ne ? arg(ballot, 0) : b_.bit_not(arg(ballot, 0));
}

std::optional<Combiner::OffsetTest> Combiner::offset_test(Value test) const {
  const auto written = static_cast<ir::IntPredicate>(aux(test));
  if (written <= ir::IntPredicate::ne || type(arg(test, 0)) != Type::b32) return std::nullopt;
  const Extension extension = is_signed(written) ? Extension::sign : Extension::zero;
  const auto adds_constant = [&](Value x) {
    return is_sum(*this, x, extension) && is_constant(arg(x, 1)) && immediate(x) - 1 < 1U << 24;
  };
  for (unsigned side = 0; side < 2; ++side) {
    const Value sum = arg(test, side);
    const Value bound = arg(test, 1 - side);
    const ir::IntPredicate predicate = side == 0 ? written : swapped(written);
    if (!divergent(sum) || !is_sole_use(sum)) continue;
    if (adds_constant(sum)) {
      return OffsetTest{{arg(sum, 0), no_value, bound}, static_cast<uint32_t>(immediate(sum)), predicate};
    }
    // Taking bits out of an `or` cannot make it overflow.
    if (!is(sum, Op::bit_or) || !is_sum(*this, sum, extension)) continue;
    for (unsigned part = 0; part < 2; ++part) {
      const Value inner = arg(sum, part);
      if (!is(inner, Op::bit_or) || !adds_constant(inner)) continue;
      return OffsetTest{{arg(inner, 0), arg(sum, 1 - part), bound}, static_cast<uint32_t>(immediate(inner)), predicate};
    }
  }
  return std::nullopt;
}

/// Where `x + c < y` is asked for several c, each asks whether `c < y - x`. Saturation keeps that exact.
Value Combiner::compare_distance(Value test) {
  const std::optional<OffsetTest> found = offset_test(test);
  if (!found) return no_value;
  const auto [first, last] = std::equal_range(offset_tests_.begin(), offset_tests_.end(), found->parts);
  if (last - first < 2) return no_value;
  const auto [x, more, bound] = found->parts;
  const Value base = more == no_value ? x : b_.binary(Op::bit_or, more, x, Flag::nuw | Flag::nsw);
  const Value distance = b_.binary(is_signed(found->predicate) ? Op::ssub_sat : Op::usub_sat, bound, base);
  return b_.icmp_imm(swapped(found->predicate), distance, found->offset);
}

}  // namespace comber::opt

// Integer and bitwise operations on lanes.
#include <cstdlib>

#include "emu/ops/bind.h"
#include "emu/ops/lanes.h"

namespace comber::emu {
namespace {

using U = uint32_t;
using I = int32_t;
using U64 = uint64_t;
using I64 = int64_t;
using Entry = Named<LaneOp>;

constexpr U64 u24(U value) { return value & 0xffffff; }
constexpr I64 i24(U value) { return sign_extend(value, 24); }

Flagged<Exact<U>> with_carry(I64 sum) { return {{sum}, sum >> 32 != 0}; }

template <typename T>
T median(T a, T b, T c) {
  return std::max(std::min(a, b), std::min(std::max(a, b), c));
}

U permute_bytes(U high, U low, U selectors) {
  const U64 bytes = U64{high} << 32 | low;
  U result = 0;
  for (unsigned shift = 0; shift < 32; shift += 8) {
    const unsigned selector = selectors >> shift & 0xff;
    const U byte = selector < 8     ? bytes >> selector * 8 & 0xff
                   : selector < 12  ? (bytes >> ((selector - 8) * 16 + 15) & 1) * 0xff
                   : selector == 12 ? 0
                                    : 0xff;
    result |= byte << shift;
  }
  return result;
}

U apply_truth_table(U a, U b, U c, unsigned table) {
  U result = 0;
  for (unsigned row = 0; row < 8; ++row) {
    if ((table >> row & 1) != 0)
      result |= ((row & 4) != 0 ? a : ~a) & ((row & 2) != 0 ? b : ~b) & ((row & 1) != 0 ? c : ~c);
  }
  return result;
}

/// With `masked`, the places where `b` is zero do not count.
I64 sum_of_differences(U a, U b, unsigned bits, bool masked = false) {
  I64 sum = 0;
  for (unsigned shift = 0; shift < 32; shift += bits) {
    const auto reference = static_cast<I64>(extract_unsigned(b, shift, bits));
    if (!masked || reference != 0) sum += std::abs(static_cast<I64>(extract_unsigned(a, shift, bits)) - reference);
  }
  return sum;
}

template <typename Byte>
uint32_t saturated_nibbles(uint32_t bytes, int least, int most) {
  uint32_t nibbles = 0;
  for (unsigned i = 0; i < 4; ++i)
    nibbles |= (std::clamp<int>(static_cast<Byte>(bytes >> 8 * i), least, most) & 15) << 4 * i;
  return nibbles;
}

U64 sliding_differences(U64 a, U b, U64 sums, bool masked) {
  U64 result = 0;
  for (unsigned place = 0; place < 4; ++place) {
    result |= ((sum_of_differences(a >> place * 8, b, 8, masked) + (sums >> place * 16)) & 0xffff) << place * 16;
  }
  return result;
}

U average_bytes(U a, U b, U rounding) {
  U result = 0;
  for (unsigned at = 0; at < 32; at += 8)
    result |= ((a >> at & 255) + (b >> at & 255) + (rounding >> at & 1)) / 2 << at;
  return result;
}

template <typename Byte>
U pack_bytes(I low, I high) {
  return static_cast<uint8_t>(saturate<Byte>(low)) | static_cast<uint8_t>(saturate<Byte>(high)) << 8;
}

/// By name without the type. As they stand they are for i32; they serve i16 and u16 too, whose values fit it.
constexpr auto signed_ops = std::to_array<Entry>({
    {"add", lanes([](I a, I b) { return Exact<I>{I64{a} + b}; })},
    {"sub", lanes([](I a, I b) { return Exact<I>{I64{a} - b}; })},
    {"subrev", lanes([](I a, I b) { return Exact<I>{I64{b} - a}; })},
    {"mul_lo", lanes([](I a, I b) { return Exact<I>{I64{a} * b}; })},
    {"mad", lanes([](I a, I b, I c) { return Exact<I>{I64{a} * b + c}; })},
    {"mad_legacy", lanes([](I a, I b, I c) { return Exact<I>{I64{a} * b + c}; })},
    {"min", lanes([](I a, I b) { return std::min(a, b); })},
    {"max", lanes([](I a, I b) { return std::max(a, b); })},
    {"min3", lanes([](I a, I b, I c) { return std::min(std::min(a, b), c); })},
    {"max3", lanes([](I a, I b, I c) { return std::max(std::max(a, b), c); })},
    {"med3", lanes([](I a, I b, I c) { return median(a, b, c); })},
    {"minmax", lanes([](I a, I b, I c) { return std::max(std::min(a, b), c); })},
    {"maxmin", lanes([](I a, I b, I c) { return std::min(std::max(a, b), c); })},
});

/// By name without `_b32` or `_b16`.
constexpr auto bitwise_ops = std::to_array<Entry>({
    {"mov", lanes([](U a) { return a; })},
    {"not", lanes([](U a) { return ~a; })},
    {"and", lanes([](U a, U b) { return a & b; })},
    {"or", lanes([](U a, U b) { return a | b; })},
    {"xor", lanes([](U a, U b) { return a ^ b; })},
    {"xnor", lanes([](U a, U b) { return ~(a ^ b); })},
    {"or3", lanes([](U a, U b, U c) { return a | b | c; })},
    {"xor3", lanes([](U a, U b, U c) { return a ^ b ^ c; })},
    {"and_or", lanes([](U a, U b, U c) { return (a & b) | c; })},
    {"bfi", lanes([](U a, U b, U c) { return (a & b) | (~a & c); })},
    {"cndmask", lanes([](U a, U b, bool second) { return second ? b : a; })},
    {"bitop3", lanes([](U a, U b, U c, Lane at) { return apply_truth_table(a, b, c, at.step.modifiers().immediate); })},
    {"bitop2", lanes([](U a, U b, Lane at) { return apply_truth_table(a, b, 0, at.step.modifiers().immediate); })},
});

constexpr LaneOp narrowed(LaneOp op, LaneType type) {
  return retyped(retyped(op, LaneType::b32, type), LaneType::i32, type);
}

constexpr auto other_ops = std::to_array<Entry>({
    {"mov_b64", lanes([](U64 a) { return a; })},
    {"add_u32", lanes([](U a, U b) { return Exact<U>{I64{a} + b}; })},
    {"sub_u32", lanes([](U a, U b) { return Exact<U>{I64{a} - b}; })},
    {"subrev_u32", lanes([](U a, U b) { return Exact<U>{I64{b} - a}; })},
    {"add_co_u32", lanes([](U a, U b) { return with_carry(I64{a} + b); })},
    {"sub_co_u32", lanes([](U a, U b) { return with_carry(I64{a} - b); })},
    {"subrev_co_u32", lanes([](U a, U b) { return with_carry(I64{b} - a); })},
    {"addc_co_u32", lanes([](U a, U b, bool carry) { return with_carry(I64{a} + b + I64{carry}); })},
    {"subb_co_u32", lanes([](U a, U b, bool borrow) { return with_carry(I64{a} - b - I64{borrow}); })},
    {"subbrev_co_u32", lanes([](U a, U b, bool borrow) { return with_carry(I64{b} - a - I64{borrow}); })},
    {"add_nc_u64", lanes([](U64 a, U64 b) { return a + b; })},
    {"sub_nc_u64", lanes([](U64 a, U64 b) { return a - b; })},
    {"add3_u32", lanes([](U a, U b, U c) { return a + b + c; })},
    {"xad_u32", lanes([](U a, U b, U c) { return (a ^ b) + c; })},
    {"add_lshl_u32", lanes([](U a, U b, U c) { return (a + b) << (c & 31); })},
    {"lshl_add_u32", lanes([](U a, U b, U c) { return (a << (b & 31)) + c; })},
    {"lshl_add_u64", lanes([](U64 a, U b, U64 c) { return (a << ((b & 7) > 4 ? 0 : b & 7)) + c; })},
    {"lshl_or_b32", lanes([](U a, U b, U c) { return a << (b & 31) | c; })},

    {"mul_lo_u32", lanes([](U a, U b) { return a * b; })},
    {"mul_lo_i32", lanes([](U a, U b) { return a * b; })},
    {"mul_hi_u32", lanes([](U a, U b) -> U { return U64{a} * b >> 32; })},
    {"mul_hi_i32", lanes([](I a, I b) -> I { return I64{a} * b >> 32; })},
    {"mul_u64", lanes([](U64 a, U64 b) { return a * b; })},
    {"mul_u32_u24", lanes([](U a, U b) { return Exact<U>{static_cast<I64>(u24(a) * u24(b))}; })},
    {"mul_i32_i24", lanes([](U a, U b) { return Exact<I>{i24(a) * i24(b)}; })},
    {"mul_hi_u32_u24", lanes([](U a, U b) -> U { return u24(a) * u24(b) >> 32; })},
    {"mul_hi_i32_i24", lanes([](U a, U b) -> I { return i24(a) * i24(b) >> 32; })},
    {"mad_u32", lanes([](U a, U b, U c) { return a * b + c; })},
    {"mad_u32_u24", lanes([](U a, U b, U c) { return Exact<U>{static_cast<I64>(u24(a) * u24(b) + c)}; })},
    {"mad_i32_i24", lanes([](U a, U b, I c) { return Exact<I>{i24(a) * i24(b) + c}; })},
    {"mad_u32_u16",
     retyped(lanes([](I a, I b, U c) { return Exact<U>{I64{a} * b + c}; }), LaneType::i32, LaneType::u16)},
    {"mad_i32_i16", with_types(lanes([](I a, I b, I c) { return Exact<I>{I64{a} * b + c}; }), LaneType::i32,
                               {LaneType::i16, LaneType::i16, LaneType::i32})},
    {"mad_nc_u64_u32", lanes([](U a, U b, U64 c) { return U64{a} * b + c; })},
    {"mad_nc_i64_i32", lanes([](I a, I b, U64 c) { return I64{a} * b + c; })},
    {"mad_u64_u32", lanes([](U a, U b, U64 c) { return Flagged<U64>{U64{a} * b + c, U64{a} * b + c < c}; })},
    {"mad_i64_i32", lanes([](I a, I b, I64 c) {
       I64 sum = 0;
       const bool overflows = __builtin_add_overflow(I64{a} * b, c, &sum);
       return Flagged<I64>{sum, overflows != (sum < 0)};  // The flag is bit 64 of the exact sum.
     })},

    {"min_u32", lanes([](U a, U b) { return std::min(a, b); })},
    {"max_u32", lanes([](U a, U b) { return std::max(a, b); })},
    {"min_u64", lanes([](U64 a, U64 b) { return std::min(a, b); })},
    {"max_u64", lanes([](U64 a, U64 b) { return std::max(a, b); })},
    {"min_i64", lanes([](I64 a, I64 b) { return std::min(a, b); })},
    {"max_i64", lanes([](I64 a, I64 b) { return std::max(a, b); })},
    {"min3_u32", lanes([](U a, U b, U c) { return std::min(std::min(a, b), c); })},
    {"max3_u32", lanes([](U a, U b, U c) { return std::max(std::max(a, b), c); })},
    {"med3_u32", lanes([](U a, U b, U c) { return median(a, b, c); })},
    {"minmax_u32", lanes([](U a, U b, U c) { return std::max(std::min(a, b), c); })},
    {"maxmin_u32", lanes([](U a, U b, U c) { return std::min(std::max(a, b), c); })},
    {"add_min_u32", lanes([](U a, U b, U c) { return std::min(saturate<U>(I64{a} + b), c); })},
    {"add_max_u32", lanes([](U a, U b, U c) { return std::max(saturate<U>(I64{a} + b), c); })},
    {"add_min_i32", lanes([](I a, I b, I c) { return std::min(saturate<I>(I64{a} + b), c); })},
    {"add_max_i32", lanes([](I a, I b, I c) { return std::max(saturate<I>(I64{a} + b), c); })},
    {"add_min_u16", narrowed(lanes([](U a, U b, U c) { return std::min(a + b, c); }), LaneType::u16)},
    {"add_max_u16",
     narrowed(lanes([](U a, U b, U c) { return std::max(std::min(a + b, 0xffffU), c); }), LaneType::u16)},
    {"add_min_i16",
     narrowed(lanes([](I a, I b, I c) { return std::min<I>(saturate<int16_t>(a + b), c); }), LaneType::i16)},
    {"add_max_i16",
     narrowed(lanes([](I a, I b, I c) { return std::max<I>(saturate<int16_t>(a + b), c); }), LaneType::i16)},

    {"lshlrev_b16", narrowed(lanes([](U by, U a) { return a << (by & 15); }), LaneType::u16)},
    {"lshrrev_b16", narrowed(lanes([](U by, U a) { return a >> (by & 15); }), LaneType::u16)},
    {"ashrrev_i16", narrowed(lanes([](U by, I a) { return a >> (by & 15); }), LaneType::i16)},
    {"lshlrev_b32", lanes([](U by, U a) { return a << (by & 31); })},
    {"lshrrev_b32", lanes([](U by, U a) { return a >> (by & 31); })},
    {"ashrrev_i32", lanes([](U by, I a) { return a >> (by & 31); })},
    {"lshlrev_b64", lanes([](U by, U64 a) { return a << (by & 63); })},
    {"lshrrev_b64", lanes([](U by, U64 a) { return a >> (by & 63); })},
    {"ashrrev_i64", lanes([](U by, I64 a) { return a >> (by & 63); })},
    {"alignbit_b32", retyped(lanes([](U high, U low, I by) -> U { return (U64{high} << 32 | low) >> (by & 31); }),
                             LaneType::i32, LaneType::u16)},
    {"alignbyte_b32", retyped(lanes([](U high, U low, I by) -> U { return (U64{high} << 32 | low) >> (by & 3) * 8; }),
                              LaneType::i32, LaneType::u16)},
    {"perm_b32", lanes([](U high, U low, U selectors) { return permute_bytes(high, low, selectors); })},
    {"bfe_u32", lanes([](U a, U offset, U bits) -> U { return extract_unsigned(a, offset & 31, bits & 31); })},
    {"bfe_i32", lanes([](I a, U offset, U bits) -> I { return extract_signed(a, offset & 31, bits & 31); })},
    {"bfm_b32", lanes([](U bits, U offset) -> U { return low_mask(bits & 31) << (offset & 31); })},
    {"bfrev_b32", lanes([](U a) -> U { return reverse_bits(a, 32); })},
    {"bcnt_u32_b32", lanes([](U a, U b) { return std::popcount(a) + b; })},
    {"ffbl_b32", lanes([](U a) { return first_one_from_bottom(a); })},
    {"ffbh_u32", lanes([](U a) { return first_one_from_top(a, 32); })},
    {"ffbh_i32", lanes([](U a) { return first_unlike_sign(a, 32); })},
    {"mbcnt_lo_u32_b32", lanes([](U a, U b, Lane at) { return std::popcount(a & low_mask(at.index)) + b; })},
    {"mbcnt_hi_u32_b32", lanes([](U a, U b, Lane at) { return std::popcount(a & low_mask(at.index) >> 32) + b; })},
    {"prng_b32", lanes([](U a) { return a << 1 ^ (a >> 31) * 197; })},

    {"sad_u8", lanes([](U a, U b, U c) { return Exact<U>{sum_of_differences(a, b, 8) + c}; })},
    {"sad_hi_u8", lanes([](U a, U b, U c) { return Exact<U>{(sum_of_differences(a, b, 8) << 16) + c}; })},
    {"sad_u16", lanes([](U a, U b, U c) { return Exact<U>{sum_of_differences(a, b, 16) + c}; })},
    {"sad_u32", lanes([](U a, U b, U c) { return Exact<U>{sum_of_differences(a, b, 32) + c}; })},
    {"msad_u8", lanes([](U a, U b, U c) { return Exact<U>{sum_of_differences(a, b, 8, true) + c}; })},
    {"qsad_pk_u16_u8", lanes([](U64 a, U b, U64 c) { return sliding_differences(a, b, c, false); })},
    {"mqsad_pk_u16_u8", lanes([](U64 a, U b, U64 c) { return sliding_differences(a, b, c, true); })},
    {"lerp_u8", lanes([](U a, U b, U c) { return average_bytes(a, b, c); })},
    {"sat_pk_u8_i16", with_types(lanes([](I a) { return pack_bytes<uint8_t>(sign_extend(a, 16), a >> 16); }),
                                 LaneType::u16, {LaneType::b32})},
    {"sat_pk4_i4_i8",
     with_types(lanes([](U a) { return saturated_nibbles<int8_t>(a, -8, 7); }), LaneType::u16, {LaneType::b32})},
    {"sat_pk4_u4_u8",
     with_types(lanes([](U a) { return saturated_nibbles<uint8_t>(a, 0, 15); }), LaneType::u16, {LaneType::b32})},
    {"ashr_pk_u8_i32",
     retyped(lanes([](I a, I b, I by) { return pack_bytes<uint8_t>(a >> (by & 31), b >> (by & 31)); }), LaneType::b32,
             LaneType::u16)},
    {"ashr_pk_i8_i32", retyped(lanes([](I a, I b, I by) { return pack_bytes<int8_t>(a >> (by & 31), b >> (by & 31)); }),
                               LaneType::b32, LaneType::u16)},
});

}  // namespace

std::optional<LaneOp> find_integer_op(std::string_view name) {
  if (name.starts_with("accvgpr_")) name = "mov_b32";
  if (const auto op = find_named(other_ops, name)) return op;
  if (remove_suffix(name, "_b32")) return find_named(bitwise_ops, name);
  if (remove_suffix(name, "_i32")) return find_named(signed_ops, name);
  const LaneType type = name.ends_with("_i16") ? LaneType::i16 : LaneType::u16;
  std::optional<LaneOp> op;
  if (remove_suffix(name, "_b16")) op = find_named(bitwise_ops, name);
  if (remove_suffix(name, "_i16") || remove_suffix(name, "_u16")) op = find_named(signed_ops, name);
  return op ? narrowed(*op, type) : op;
}

}  // namespace comber::emu

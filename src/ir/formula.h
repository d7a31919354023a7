#pragma once

#include <bit>
#include <cstdint>

#include "support/bits.h"

// The primitives of the formula language: total functions on 64-bit numbers. tools/prove has their twins for the
// solver.
namespace comber::ir::formula {

using Number = uint64_t;

inline constexpr Number word = 64;
inline constexpr Number dword = 32;

constexpr Number shift_left(Number a, Number count) { return count < word ? a << count : 0; }
constexpr Number shift_right(Number a, Number count) { return count < word ? a >> count : 0; }
constexpr Number sar(Number a, Number count) { return static_cast<int64_t>(a) >> (count < word ? count : word - 1); }
constexpr Number mask(Number count) { return shift_left(1, count) - 1; }
/// The low `count` bits, read as a signed number; zero if there are none.
constexpr Number sx(Number a, Number count) {
  return count < word ? sar(shift_left(a, word - count), word - count) : a;
}

constexpr bool slt(Number a, Number b) { return static_cast<int64_t>(a) < static_cast<int64_t>(b); }
constexpr Number min(Number a, Number b) { return a < b ? a : b; }
constexpr Number max(Number a, Number b) { return a < b ? b : a; }
constexpr Number smin(Number a, Number b) { return slt(a, b) ? a : b; }
constexpr Number smax(Number a, Number b) { return slt(a, b) ? b : a; }

// Dividing by zero gives zero.
constexpr Number quotient(Number a, Number b) { return b != 0 ? a / b : 0; }
constexpr Number remainder(Number a, Number b) { return b != 0 ? a % b : 0; }
constexpr Number sdiv(Number a, Number b) {
  return b != 0 ? static_cast<Number>(__int128{static_cast<int64_t>(a)} / static_cast<int64_t>(b)) : 0;
}
constexpr Number srem(Number a, Number b) { return b != 0 ? a - sdiv(a, b) * b : 0; }
constexpr Number mul_high(Number a, Number b) { return static_cast<unsigned __int128>(a) * b >> word; }
constexpr Number smul_high(Number a, Number b) {
  return static_cast<Number>(__int128{static_cast<int64_t>(a)} * static_cast<int64_t>(b) >> word);
}

constexpr Number bit_length(Number a) { return std::bit_width(a); }
constexpr Number count_trailing_zeros(Number a) { return std::countr_zero(a); }
constexpr Number popcount(Number a) { return std::popcount(a); }
constexpr Number reverse(Number a) { return __builtin_bitreverse64(a); }

/// What the builder knows of a value.
struct Facts {
  Number zero;
  Number one;
  Number sign_bits;
  Number width;
};

}  // namespace comber::ir::formula

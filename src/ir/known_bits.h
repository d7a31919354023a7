#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

#include "ir/function.h"
#include "support/bits.h"

namespace comber::ir {

/// All the bits of a type of at most b64.
inline constexpr std::array<uint64_t, 5> type_masks{0, 1, low_mask(16), low_mask(32), low_mask(64)};
constexpr uint64_t type_mask(Type type) { return type_masks[static_cast<unsigned>(std::min(type, Type::b64))]; }

KnownBits known_constant(uint64_t bits, unsigned width);
/// What holds for every unsigned number from `least` to `most`.
KnownBits known_range(uint64_t least, uint64_t most, unsigned width);
/// What holds for a loop's phi that starts at `first`, and adds `step` with these flags.
KnownBits known_counter(KnownBits first, KnownBits step, Flag flags, unsigned width);
/// What holds for a value that is either `a` or `b`.
constexpr KnownBits either(KnownBits a, KnownBits b) {
  return {a.zero & b.zero, a.one & b.one, a.sign_bits < b.sign_bits ? a.sign_bits : b.sign_bits,
          a.defined && b.defined};
}
/// What holds for a value of which `a` and `b` are both true.
constexpr KnownBits both(KnownBits a, KnownBits b) {
  return {a.zero | b.zero, a.one | b.one, a.sign_bits > b.sign_bits ? a.sign_bits : b.sign_bits, a.defined || b.defined,
          a.stated || b.stated};
}

/// Takes in what the operands now say. Old facts that rested on an operand's poison go, since it may have been
/// replaced by a value that is not poison.
constexpr void update_known_bits(KnownBits& known, KnownBits derived) {
  if (!known.defined && !known.stated) {
    known = derived;
    return;
  }
  const bool adds_nothing =
      (derived.zero & ~known.zero) == 0 && (derived.one & ~known.one) == 0 && derived.sign_bits <= known.sign_bits;
  const bool defined = known.defined && (derived.defined || adds_nothing);
  known = both(known, derived);
  known.defined = defined;
  known.stated |= !defined;
}

constexpr uint64_t unsigned_max(KnownBits known, unsigned width) { return ~known.zero & low_mask(width); }
/// How many low bits hold the value, read as unsigned.
constexpr unsigned active_bits(KnownBits known, unsigned width) { return std::bit_width(unsigned_max(known, width)); }
constexpr unsigned trailing_zeros(KnownBits known) { return std::countr_one(known.zero); }
constexpr bool is_non_negative(KnownBits known, unsigned width) { return (known.zero >> (width - 1) & 1) != 0; }
int64_t signed_min(KnownBits known, unsigned width);
int64_t signed_max(KnownBits known, unsigned width);

/// What an instruction's operation and its arguments' known bits say about its result.
KnownBits compute_known_bits(const Function& function, Value value);

}  // namespace comber::ir

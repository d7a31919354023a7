#pragma once

#include <cstdint>

#include "program/program.h"

namespace comber::ir {

/// The first four are numbered as in MODE.
enum class Rounding : uint8_t { nearest_even, upward, downward, toward_zero, nearest_away };
/// The position of its bit in a FloatPredicate.
enum class Relation : uint8_t { equal, greater, less, unordered };

/// IEEE 754 arithmetic on bit patterns, in software, so that the host's modes do not matter. Operands are `from` bits
/// wide and results `to`; denormals are flushed as the mode says. Signed numbers are passed in two's complement.
class FloatUnit {
 public:
  FloatUnit(unsigned from, unsigned to, const FloatMode& mode, Rounding rounding)
      : from_(from), to_(to), mode_(mode), rounding_(rounding) {}

  [[nodiscard]] uint64_t add(uint64_t a, uint64_t b) const;
  [[nodiscard]] uint64_t mul(uint64_t a, uint64_t b) const;
  [[nodiscard]] uint64_t div(uint64_t a, uint64_t b) const;
  [[nodiscard]] uint64_t rem(uint64_t a, uint64_t b) const;
  /// `(a * b + c) * 2^power`, rounded once.
  [[nodiscard]] uint64_t fma(uint64_t a, uint64_t b, uint64_t c, uint64_t power) const;
  [[nodiscard]] uint64_t sqrt(uint64_t a) const;
  [[nodiscard]] uint64_t scale(uint64_t a, uint64_t power) const;
  [[nodiscard]] uint64_t integral(uint64_t a, uint64_t rounding) const;
  [[nodiscard]] uint64_t convert(uint64_t a) const;
  [[nodiscard]] uint64_t to_bfloat(uint64_t a) const;
  [[nodiscard]] uint64_t from_integer(uint64_t a, bool is_signed) const;
  /// Saturates, and gives zero for a NaN.
  [[nodiscard]] uint64_t to_integer(uint64_t a, bool is_signed) const;
  /// As `frexp` gives it; zero for zeros, infinities and NaNs.
  [[nodiscard]] uint64_t exponent(uint64_t a) const;
  /// A Relation.
  [[nodiscard]] uint64_t relation(uint64_t a, uint64_t b) const;

 private:
  struct Soft;

  unsigned from_;
  unsigned to_;
  FloatMode mode_;
  Rounding rounding_;
};

}  // namespace comber::ir

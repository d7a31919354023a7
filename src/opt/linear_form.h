#pragma once

#include <array>
#include <cstdint>

#include "ir/match.h"
#include "opt/rewriter.h"

namespace comber::opt {

/// How a b32 takes part in a b64 sum.
enum class Extension : uint8_t { none, zero, sign };

/// A value as a sum of scaled terms and a constant, modulo its width. Equal terms prove a constant distance
/// in the lanes where neither value is poison; see `exact_sum` for the others.
struct LinearForm {
  struct Term {
    Value value;
    uint32_t flipped;  ///< The term is `(value ^ flipped) >> shift`.
    uint8_t shift;
    Extension extension;
    uint64_t factor;
    Value times = no_value;  ///< A second factor, extended likewise.
    bool operator==(const Term&) const = default;
  };
  static constexpr unsigned capacity = 8;

  std::array<Term, capacity> terms;  ///< Ordered by value.
  unsigned count = 0;
  int64_t constant = 0;
  Term stride;  ///< With `find_stride`, one more term: the uniform factor of a product. Otherwise no_value.
  bool stride_was_term = false;  ///< See `make_stride`.

  /// Takes the plain term of this value out of the sum, as its stride. Returns whether there is one.
  bool make_stride(Value value);
  [[nodiscard]] bool has_same_terms(const LinearForm& other) const;
  [[nodiscard]] uint64_t hash_of_terms() const;
};

/// Looks through a bounded number of instructions. With `find_stride`, the first `(x + c) * y` with a uniform y
/// becomes the term `x * y` and the stride `c * y`.
LinearForm linear_form(const ir::Function& function, Value value, bool find_stride = false);

/// Whether `value` adds its two arguments, and extending it would extend each of them.
bool is_sum(const ir::Matcher& matcher, Value value, Extension extension);
/// The most that a b32 add, mul or shl can give before it wraps, by its arguments' known bits. All ones for others.
uint64_t largest_result(const ir::Matcher& matcher, Value value);
/// Whether extending the result of an add, sub, mul or shl is the same as working on extended arguments.
bool commutes_with(const ir::Matcher& matcher, Value value, Extension extension);
/// A constant as a term of the sum.
uint64_t extended_constant(const ir::Matcher& matcher, Value constant, Extension extension);

}  // namespace comber::opt

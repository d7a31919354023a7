#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "ir/float_unit.h"
#include "ir/op.h"

namespace comber::ir {

/// The exact value of a half, float or double.
double to_real(Type type, uint64_t bits);
/// The nearest half, float or double, with ties to even.
uint64_t from_real(Type type, double value);

/// A pure operation on known arguments of at most b64. `div_scale_flag` takes the arguments of its `div_scale`.
struct Calculation {
  Op op = Op::undef;
  Type type = Type::none;
  Type arg_type = Type::none;  ///< Of the first argument.
  uint32_t aux = 0;
  std::array<uint64_t, 4> args{};
  std::array<uint8_t, 4> poison{};  ///< Of each argument, a bit per dword.
  Flag flags = Flag::none;
  FloatMode mode;
  Rounding rounding = Rounding::nearest_even;
};

struct Outcome {
  uint64_t bits = 0;   ///< Where it is poison, what the formula gives anyway.
  uint8_t poison = 0;  ///< A bit per dword.
};

/// Applies the operation's row of ir/data/operations.txt; nothing if that has no formula.
std::optional<Outcome> evaluate(const Calculation& calculation);

/// The host's value of an operation with Trait::elementary, which has no one right answer and so no formula.
double elementary_function(Op op, double x);

bool compare(IntPredicate predicate, uint64_t a, uint64_t b, unsigned width);

}  // namespace comber::ir

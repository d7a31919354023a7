#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "ir/op.h"

namespace comber::ir {

/// The exact value of a half, float or double.
double to_real(Type type, uint64_t bits);
/// The nearest half, float or double, with ties to even.
uint64_t from_real(Type type, double value);

/// A pure operation on known arguments of at most b64.
struct Calculation {
  Op op = Op::undef;
  Type type = Type::none;
  Type arg_type = Type::none;  ///< Of the first argument.
  uint32_t aux = 0;
  std::array<uint64_t, 3> args{};
};

/// The result with rounding to nearest and denormals kept; nothing for an undefined result, or for an operation that
/// has no one right answer. `hw_rcp` and `hw_sqrt` count as correctly rounded.
std::optional<uint64_t> evaluate(const Calculation& calculation);

bool compare(IntPredicate predicate, uint64_t a, uint64_t b, unsigned width);

}  // namespace comber::ir

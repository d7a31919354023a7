#pragma once

#include "ir/builder.h"

// Roundings that no instruction does, for import and the expansions.
namespace comber::ir {

/// A double as a float, rounded to odd: a second rounding, to a narrower type, then gives what one rounding would.
/// It is right in every rounding mode. A denormal result needs a mode that keeps it.
Value round_to_odd_float(Builder& b, Value x, Flag flags);

/// A float as a bfloat (b16), in the Direction that the b32 `direction` holds. Denormals are kept.
Value round_bits_to_bfloat(Builder& b, Value x, Value direction, Flag flags);

/// `x * y + z` as a float, rounded to odd, for floats that hold bfloats. It needs a mode that keeps denormals.
Value fma_to_odd(Builder& b, Value x, Value y, Value z, Flag flags);

/// A b32 or b64 integer, rounded to odd so that a float or a double, respectively, holds it exactly.
Value round_integer_to_odd(Builder& b, Value x, bool is_signed);

/// A whole number, in the direction of the rounding mode. `flags` must include `reads_mode`.
Value round_in_mode(Builder& b, Value x, Flag flags);

}  // namespace comber::ir

#pragma once

#include "opt/rewriter.h"

namespace comber::opt {

/// Two plain operations for a packed one on floats, if gathering its operands into register pairs would take copies.
/// Otherwise no_value.
Value split_pair(ir::Builder& builder, Value packed);

/// The plain operation for one half of a pk_fadd, pk_fmul or pk_fma on floats.
Value half_of_pair(ir::Builder& builder, Value packed, unsigned half);

}  // namespace comber::opt

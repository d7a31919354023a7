#pragma once

#include "opt/rewriter.h"

namespace comber::opt {

/// Two plain operations for a packed one on floats, if gathering its operands into register pairs would take copies.
/// Otherwise no_value.
Value split_pair(ir::Builder& builder, Value packed);

}  // namespace comber::opt

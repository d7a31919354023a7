#pragma once

#include <cstdint>

#include "ir/function.h"

namespace comber::ir {

/// Which operations on f32 the chip's scalar unit has.
struct ScalarFloats {
  bool arithmetic = false;
  bool extremes = false;
};

enum class ScalarRule : uint8_t { never, always, if_arguments_are };

/// When a uniform instruction leaves its result in SGPRs. Selection decides by it, and the optimiser estimates register
/// pressure by it. A select's condition does not count as an argument.
ScalarRule scalar_rule(const Function& function, Value value, ScalarFloats floats);

}  // namespace comber::ir

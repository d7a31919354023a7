#pragma once

#include "import/lower/facts.h"
#include "import/lower/registers.h"

// How a shader gets its arguments, and leaves its results to the part that follows it.
namespace comber::import {

void receive_shader_arguments(Context& cx, Facts& facts);
/// Integers go to SGPRs and floats to VGPRs. Those of SGPRs come first.
Values shader_results(Context& cx, Parts result);
ir::Value implicit_buffer_pointer(Context& cx, const Node& call);

}  // namespace comber::import

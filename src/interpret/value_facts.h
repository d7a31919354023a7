#pragma once

#include "interpret/wave.h"

// Holds what the IR says of values and blocks against what they are.
namespace comber::interpret {

/// If the value is `undef`, gives it new junk for its next reader.
void refresh_undef(Wave& wave, Frame& frame, ir::Value value);

/// Refreshes `undef` operands. Fails if one that is not `divergent` differs between lanes, as after a divergent loop.
void read_operands(const Step& step);

/// Fails if the result's known bits or uniformity are untrue. An untrue claim, such as a load's `!range`, makes the
/// result poison instead.
void check_result(const Step& step);

void check_branch(const Step& step, Lanes taken);
void check_block_entry(const Wave& wave, const Frame& frame);

}  // namespace comber::interpret

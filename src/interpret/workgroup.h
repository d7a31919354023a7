#pragma once

#include <cstdint>

namespace comber::interpret {

class Dispatch;

/// Runs the workgroups one after another. Their waves take long turns, so that a missing barrier shows.
void run_workgroups(Dispatch& dispatch, uint64_t step_limit);

}  // namespace comber::interpret

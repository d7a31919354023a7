#pragma once

#include "hipcc/process.h"

namespace comber::cli {

/// Gives the stand-in for hipRTC the real library's names in the workshop, and returns the environment variables with
/// which a program looks there first, and finds the compiler.
hipcc::Words offer_rtc(const hipcc::Workshop& workshop);

}  // namespace comber::cli

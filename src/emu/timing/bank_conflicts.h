#pragma once

#include "emu/ops/access.h"

namespace comber::emu {

/// Adds to the wave's `lds_cycles` and `lds_conflicts` what one LDS access of its active lanes takes.
///
/// Each bank serves one dword a cycle. Lanes are served in turns of as many as the banks can supply; lanes that read
/// the same dword share it, while atomics on one dword queue up.
void count_bank_cycles(Wave& wave, const Step& step, const Locations& locations);

}  // namespace comber::emu

#pragma once

#include "regalloc/registers.h"

namespace comber::regalloc {

/// Whether an instruction outside a whole-wave region may write a vector register in lanes that are off.
/// Matrix instructions do, but mean nothing unless all lanes are on.
bool writes_inactive_lanes(const mir::Inst& inst);

/// In blocks where lanes may be waiting, keeps results that ignore exec away from those lanes' values.
///
/// Such instructions, and whole-wave regions, get VGPRs of their own; ordinary copies lead in and out.
/// Returns those VGPRs, which no other value may use.
RegisterRun confine_whole_wave_results(mir::Function& function);

}  // namespace comber::regalloc

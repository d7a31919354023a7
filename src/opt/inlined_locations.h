#pragma once

#include "ir/function.h"
#include "program/program.h"

namespace comber::opt {

/// The instructions from `first` on are a callee's copy. Adds the call's location to the end of their inlining chains.
void chain_locations(Program& program, ir::Function& caller, ir::Value first, uint32_t call);

}  // namespace comber::opt

#pragma once

#include "mir/function.h"

namespace comber::regalloc {

/// Gives each instruction its shortest encoding, and joins neighbouring moves of register pairs.
///
/// Requires  physical registers.
/// Ensures   the same results, scc included. Verbatim instructions stay as they are.
/// Cost      One look at each instruction.
void shrink_encodings(mir::Function& function, const mir::PassContext& context);

/// Whether the instruction would shrink if its lane masks were in vcc.
bool shrinks_with_vcc(const mir::Function& function, const mir::Inst& inst);

/// The source whose register the result should take for the instruction to shrink, or `no_source`.
unsigned source_worth_overwriting(const mir::Function& function, const mir::Inst& inst);

/// Turns a two-address multiply-add into a three-address one where the chip has that, so that it never needs a copy.
void untie(mir::Function& function, mir::Inst& inst);

}  // namespace comber::regalloc

#pragma once

namespace comber::mir {
struct Function;
}

namespace comber::sync {

/// Keeps a parameter load from overwriting a VGPR that an earlier instruction has yet to read or write, which the
/// hardware does not check (LdsDirectVALUHazard and LdsDirectVMEMHazard in llc 22 and in Mesa's README-ISA).
///
/// Method    The load has a field for how many vector ALU instructions may be unfinished. They are counted within a
///           block; what came before it may have touched any register. Sources of memory instructions are followed
///           along all paths.
void guard_parameter_loads(mir::Function& function);

}  // namespace comber::sync

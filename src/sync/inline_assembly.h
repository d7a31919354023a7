#pragma once

namespace comber::mir {
struct Function;
}

namespace comber::sync {

/// Replaces each `assembly` with its instructions, so that the passes that follow treat them like any others.
///
/// Requires  physical registers and the final order.
/// Ensures   a statement's labels start blocks, and its branches end them.
/// Cost      Linear; nothing without inline assembly.
void expand_inline_assembly(mir::Function& function);

}  // namespace comber::sync

#pragma once

namespace comber::mir {
struct Function;
}

namespace comber::sync {

/// Turns each `wait.asyncmark` into counter waits, and removes the marks.
///
/// Requires  the final order of memory instructions.
/// Ensures   after a wait for N, every transfer before the latest mark but N has finished.
/// Method    Forward data flow. Each recent mark remembers how many operations were certainly issued after it.
/// Cost      A scan without marks; otherwise a sweep for each mark that a wait looks back over.
void resolve_async_marks(mir::Function& function);

}  // namespace comber::sync

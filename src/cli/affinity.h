#pragma once

namespace comber::cli {

/// Linux may start or wake a thread on its caller's core, and leave it there for longer than a compilation takes.
/// This moves the calling thread to any other core that it may use, without binding it there.
void leave_core(int core);

}  // namespace comber::cli

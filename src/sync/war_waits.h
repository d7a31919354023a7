#pragma once

namespace comber::mir {
struct Function;
}

namespace comber::sync {

/// Keeps a write from overtaking an earlier read by another unit, on chips with Erratum::write_after_read.
///
/// Requires  physical registers, and final counter waits.
/// Ensures   a guard lies between: a vector memory or LDS instruction and a scalar write of an SGPR that it reads; a
///           scalar load and a vector write of its address; a read of exec outside the vector ALU and a vector write of
///           exec; an LDS and a vector memory instruction, in either order, with a branch between them.
/// Method    Forward data flow over the wave graph. Other functions may have left anything behind.
/// Cost      Linear per sweep; nothing on other chips.
void guard_writes_after_reads(mir::Function& function);

}  // namespace comber::sync

#pragma once

namespace comber::mir {
struct Function;
}

namespace comber::sync {

/// Inserts the weakest counter waits that make every register and memory access safe.
///
/// Requires  physical registers, final instruction order, the memory model applied.
/// Ensures   nothing touches a register or memory that an unfinished operation holds. An existing wait is never
///           weakened, and shares its instruction with what is needed next. No register is held across a call or a
///           return; stores may be in flight there.
/// Method    Forward data flow over the wave's graph. A held place remembers how many operations were issued after its
///           own in the same Queue; a join keeps the smaller number. A wait that only a loop's first iteration would
///           need goes before the loop, and waits for LDS that would lie a few instructions apart become one.
/// Cost      Linear per sweep; only blocks whose entry state changed are swept again.
void insert_waits(mir::Function& function);

}  // namespace comber::sync

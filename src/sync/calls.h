#pragma once

namespace comber::mir {
struct Function;
}

namespace comber::sync {

/// Turns calls and the addresses of symbols into the chip's instructions, so that later passes see all that will run.
///
/// Requires  physical registers.
/// Ensures   no `call` or `symbol_address` is left. An address is s_getpc_b64 and two additions of the symbol, which
///           the emitter makes relative to it. A call jumps through the return address's registers.
/// Cost      Linear.
void expand_calls(mir::Function& function);

}  // namespace comber::sync

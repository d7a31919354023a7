#pragma once

namespace comber::ir {
struct Function;
}

namespace comber::flow {

/// Puts a loop around each operation that needs a uniform operand and has a divergent one: a buffer's descriptor or
/// scalar offset, a transfer's LDS base, a call's target. Each round serves the lanes that agree with the first.
/// Blocks must be laid out and loop values closed afterwards. Returns whether it added any loop.
bool add_waterfall_loops(ir::Function& function);

}  // namespace comber::flow

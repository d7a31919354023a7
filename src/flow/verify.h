#pragma once

namespace comber::ir {
struct Function;
}

namespace comber::flow {

/// Checks what `uniformity` ensures and later passes must keep: the shape of control flow, that no value leaves a
/// divergent loop but through a phi, and that Flag::divergent follows the arguments. Throws Error.
void verify_shape(const ir::Function& function);

}  // namespace comber::flow

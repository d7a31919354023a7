#include "flow/passes.h"

namespace comber::flow {

std::span<const ir::Pass> shape_passes() { return {}; }

}  // namespace comber::flow

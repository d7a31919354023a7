#include "opt/passes.h"

namespace comber::opt {

std::span<const ir::Pass> early_passes() { return {}; }

std::span<const ir::Pass> late_passes() { return {}; }

}  // namespace comber::opt

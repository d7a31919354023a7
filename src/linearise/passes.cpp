#include "linearise/passes.h"

#include "mir/function.h"

namespace comber::linearise {

std::span<const mir::Pass> passes() { return {}; }

std::span<const mir::Pass> cleanup_passes() { return {}; }

}  // namespace comber::linearise

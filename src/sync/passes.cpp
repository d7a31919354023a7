#include "sync/passes.h"

namespace comber::sync {

std::span<const mir::Pass> passes() { return {}; }

}  // namespace comber::sync

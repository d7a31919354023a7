#include "sched/passes.h"

namespace comber::sched {

std::span<const mir::Pass> early_passes() { return {}; }
std::span<const mir::Pass> late_passes() { return {}; }

}  // namespace comber::sched

#include "sched/passes.h"

#include <array>

#include "sched/dual_issue.h"
#include "sched/reschedule.h"
#include "sched/schedule.h"

namespace comber::sched {
namespace {

template <auto Run>
void with_options(mir::Function& function, const mir::PassContext& context) {
  Run(function, context.options);
}

constexpr auto before_allocation = std::to_array<mir::Pass>({{"schedule", with_options<schedule>, 1}});
constexpr auto after_allocation = std::to_array<mir::Pass>(
    {{"reschedule", with_options<reschedule>, 2},
     {"dual-issue", [](mir::Function& function, const mir::PassContext&) { pair_for_dual_issue(function); }, 2}});

}  // namespace

std::span<const mir::Pass> early_passes() { return before_allocation; }
std::span<const mir::Pass> late_passes() { return after_allocation; }

}  // namespace comber::sched

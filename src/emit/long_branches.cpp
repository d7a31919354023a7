#include "emit/long_branches.h"

#include <algorithm>
#include <numeric>

#include "support/error.h"

namespace comber::emit {
namespace {

class Router {
 public:
  Router(std::span<const uint32_t> label_positions, std::span<const uint32_t> sites, uint32_t reach)
      : label_positions_(label_positions), sites_(sites), reach_(reach), last_goal_(sites.size(), ~Label{0}) {
    plan.label_count = label_positions.size();
    for (const uint32_t site : sites) plan.islands.push_back({.position = site, .after = plan.label_count++});
  }

  /// Branches to one goal must come one after another, so that they share their hops.
  Label route(uint32_t position, Label goal) {
    const uint32_t end = label_positions_[goal];
    Label first = goal;
    Label* link = &first;
    while (std::max(position, end) - std::min(position, end) > reach_) {
      const size_t site = furthest_site(position, end > position);
      std::vector<Island::Hop>& hops = plan.islands[site].hops;
      const bool shared = std::exchange(last_goal_[site], goal) == goal;
      if (!shared) hops.push_back({plan.label_count++, goal});
      *link = hops.back().label;
      if (shared) break;
      link = &hops.back().target;
      position = sites_[site];
    }
    return first;
  }

  BranchPlan plan;

 private:
  [[nodiscard]] size_t furthest_site(uint32_t position, bool forward) const {
    const size_t index = forward ? std::ranges::upper_bound(sites_, position + reach_) - sites_.begin() - 1
                                 : std::ranges::lower_bound(sites_, position - reach_) - sites_.begin();
    if (index >= sites_.size() || (forward ? sites_[index] <= position : sites_[index] >= position)) {
      fail("a branch passes a block of inline assembly that is too long to jump over");
    }
    return index;
  }

  std::span<const uint32_t> label_positions_;
  std::span<const uint32_t> sites_;
  uint32_t reach_;
  std::vector<Label> last_goal_;
};

}  // namespace

BranchPlan route_long_branches(std::span<const Branch> branches, std::span<const uint32_t> label_positions,
                               std::span<const uint32_t> sites, uint32_t reach) {
  std::vector<uint32_t> order(branches.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](uint32_t index) { return branches[index].target; });

  Router router(label_positions, sites, reach);
  router.plan.targets.resize(branches.size());
  for (const uint32_t index : order)
    router.plan.targets[index] = router.route(branches[index].position, branches[index].target);
  std::erase_if(router.plan.islands, [](const Island& island) { return island.hops.empty(); });
  return std::move(router.plan);
}

}  // namespace comber::emit

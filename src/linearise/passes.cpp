#include "linearise/passes.h"

#include <array>

#include "linearise/linearise.h"
#include "linearise/tidy_branches.h"
#include "mir/function.h"

namespace comber::linearise {

std::span<const mir::Pass> passes() {
  static constexpr std::array list{
      mir::Pass{"linearise", [](mir::Function& function, const mir::PassContext&) { linearise(function); }},
  };
  return list;
}

std::span<const mir::Pass> cleanup_passes() {
  static constexpr std::array list{
      mir::Pass{"tidy-branches", [](mir::Function& function, const mir::PassContext&) { tidy_branches(function); }, 0,
                /*required=*/false},
  };
  return list;
}

}  // namespace comber::linearise

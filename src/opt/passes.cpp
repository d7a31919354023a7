#include "opt/passes.h"

#include <array>

#include "opt/expand.h"
#include "opt/simplify.h"

namespace comber::opt {
namespace {

constexpr std::array early{
    ir::Pass{"expand", expand},
    ir::Pass{"simplify", simplify},
};

}  // namespace

std::span<const ir::Pass> early_passes() { return early; }

std::span<const ir::Pass> late_passes() { return {}; }

}  // namespace comber::opt

#pragma once

#include <optional>

#include "import/plan/module_plan.h"

namespace comber::import {

/// The intrinsic that stands for a call of the device library's OpenCL mathematics, if the call allows approximations.
/// The library's code cannot see the call's flags.
std::optional<Callee> approximate_library_call(const ModulePlan& plan, uint32_t callee, const source::Node& call);

}  // namespace comber::import

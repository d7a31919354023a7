#pragma once

#include "import/plan/module_plan.h"

namespace comber::import {

/// clang initialises a local aggregate by a copy from a constant, even if it holds the address of an LDS variable. No
/// loader can fill such a constant in, so the copy stores the initialiser's value instead. Gives that initialiser if
/// `call` is such a copy, and otherwise `no_ref`.
source::Ref copied_lds_initialiser(const ModulePlan& plan, const source::Node& call);

}  // namespace comber::import

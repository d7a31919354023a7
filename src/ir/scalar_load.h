#pragma once

#include "ir/function.h"

namespace comber::ir {

/// Whether `value` is a uniform load that may go through the scalar cache, which does not see this launch's stores.
bool may_use_scalar_cache(const Function& function, Value value);

/// Whether selection makes it a scalar load: its size and alignment suit the scalar unit too.
bool is_scalar_load(const Function& function, Value value);

}  // namespace comber::ir

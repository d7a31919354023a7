#pragma once

#include <string_view>

#include "driver/compile.h"
#include "interpret/stages.h"

namespace comber::driver {

/// The module after reading, and after each pass on the mid-level IR that the options choose. Throws as `compile` does.
interpret::Stages record_stages(std::string_view input, std::string_view name, const Options& options);

}  // namespace comber::driver

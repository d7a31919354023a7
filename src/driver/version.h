#pragma once

namespace comber::driver {

/// Such as `0.1.0`.
const char* version();

}  // namespace comber::driver

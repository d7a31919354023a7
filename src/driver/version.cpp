#include "driver/version.h"

namespace comber::driver {

const char* version() { return COMBER_VERSION; }

}  // namespace comber::driver

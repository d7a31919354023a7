#pragma once

#include <string>

#include "explain/report.h"

namespace comber::explain {

/// An HTML figure of the live registers along a function, with its loops and spills. It holds none of the user's text.
std::string plot_pressure(const Function& function);

}  // namespace comber::explain

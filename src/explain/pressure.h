#pragma once

#include <vector>

#include "explain/report.h"

namespace comber::explain {

/// For each step, the registers that hold a value which a later step reads, with those that it writes.
/// A write counts as whole even if some lanes are off, so the figure can be low inside divergent branches.
std::vector<Pressure> find_pressure(const check::Listing& listing);

}  // namespace comber::explain

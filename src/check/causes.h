#pragma once

#include <string>
#include <vector>

#include "check/listing.h"

namespace comber::check {

/// Why a wait or a nop is there, in terms of a listing's steps.
struct Cause {
  uint32_t delay;               ///< The wait or the nop.
  uint32_t producer = nowhere;  ///< What it waits for, if anything is known.
  uint32_t consumer = nowhere;  ///< The first instruction that needs it, if that is in sight.
  std::string reason;
};

/// At least one cause for each wait and nop that a path reaches, in the order of the steps.
///
/// Method    A counter wait is caused, for each counter, by the operation that is needed first among those that it
///           ends. For nops, the check of wait states runs on the code without them, and each finding explains the nops
///           before its consumer.
/// Cost      That of the checker.
std::vector<Cause> find_causes(const Listing& listing);

}  // namespace comber::check

#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "mir/function.h"
#include "program/program.h"

namespace comber::driver {

/// Functions that may call each other in a cycle, or else a single one. An indirect call may reach any function whose
/// address is taken; the step through which all such calls pass can be a group without functions.
struct CallGroup {
  std::vector<uint32_t> functions;
  std::vector<uint32_t> callees;  ///< Other groups, all earlier in the list.
  bool recursive = false;
};

/// Callees come before their callers. Linear in the size of the call graph.
std::vector<CallGroup> group_functions(const Program& program);

/// Widens `total` to cover `other` too, as for two functions of which only one runs at a time.
void cover(mir::Resources& total, const mir::Resources& other);

/// What a function needs when it calls functions that need `callees`: their frames go on top of its own.
mir::Resources with_callees(mir::Resources own, const mir::Resources& callees);

}  // namespace comber::driver

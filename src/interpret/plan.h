#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "ir/function.h"

namespace comber::interpret {

/// Where a function's values are kept, and where its lanes meet again.
///
/// A wave always goes to the first *stop* at which lanes wait. Stops are the blocks in topological order, with each
/// cycle contiguous and followed by one more stop, which collects its back edges. So lanes meet where their paths join,
/// start each round of a loop together, and leave it together. An irreducible cycle has the entry that a depth-first
/// search finds first for its header.
struct Plan {
  struct Stop {
    ir::BlockId block = ir::no_block;  ///< None at the end of a cycle.
    std::array<uint32_t, 2> next{};    ///< The stop for each successor; at the end of a cycle, the header's.
  };

  explicit Plan(const ir::Function& function);

  std::vector<Stop> stops;
  std::vector<uint32_t> first_column;  ///< By value.
  uint32_t column_count = 0;
  std::vector<ir::Value> constants;    ///< Those that are used.
  std::vector<uint32_t> marked_slots;  ///< Those that are dead until a `lifetime_start`.
};

}  // namespace comber::interpret

#pragma once

#include <array>

#include "check/listing.h"
#include "isa/wait_counts.h"

namespace comber::check {

/// Operations of one queue finish in the order of issue. Those of `unordered` finish in any order.
enum class Queue : uint8_t {
  unordered,
  vector_memory,
  vector_stores,
  samples,
  rays,
  lds,
  gds,
  asynchronous,
  tensor,
  translation,
  parameter
};

/// An operation's place on one counter.
struct Ticket {
  isa::Counter counter;
  Queue queue;
  bool guards_sources =
      false;  ///< Until it is over, the sources must stay as they are. Otherwise it guards the result.
};

struct Tickets {
  std::array<Ticket, 3> items{};
  unsigned count = 0;

  void add(Ticket ticket) { items[count++] = ticket; }
  [[nodiscard]] const Ticket* begin() const { return items.data(); }
  [[nodiscard]] const Ticket* end() const { return items.data() + count; }
};

/// The counters that a step raises.
Tickets tickets_of(const isa::Target& target, const Step& step);
/// Whether the hardware itself lets all address translations finish before this step.
bool drains_translations(const Step& step);

}  // namespace comber::check

// Variables that constructors set before any kernel runs.
#include "cases.h"

DEVICE u64 trail = 1;
struct Step {
  u64 seen;
  DEVICE explicit Step(u64 number) : seen(trail = mix(trail, number)) {}
  DEVICE virtual u64 read() const { return seen; }
};
DEVICE Step last(3);
DEVICE Step second __attribute__((init_priority(200))) (2);
DEVICE Step first __attribute__((init_priority(101))) (1);

CASE(constructed) { return trail + (a & 1 ? first : b & 1 ? second : last).read(); }

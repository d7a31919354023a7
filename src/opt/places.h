#pragma once

#include <cstdint>

#include "ir/function.h"
#include "support/bits.h"

namespace comber::opt {

/// An address as a value and a constant, before `lower-pointers`.
struct Place {
  ir::Value root;
  int64_t offset;

  bool operator==(const Place&) const = default;
};

/// Takes the constants off a pointer, and adds them to `offset`. Far ones stay on, so that no comparison wraps.
inline Place split_pointer(const ir::Function& function, ir::Value pointer, int64_t offset = 0) {
  constexpr unsigned max_steps = 12;
  Place place{pointer, offset};
  for (unsigned step = 0; step < max_steps && function[place.root].op == ir::Op::ptr_add; ++step) {
    const ir::Inst& term = function[function.arg(place.root, 1)];
    const int64_t distance = term.op == ir::Op::constant ? sign_extend(term.bits(), bit_width(term.type)) : INT64_MAX;
    if (!fits_signed(distance, 26)) break;
    place = {function.arg(place.root, 0), place.offset + distance};
  }
  return place;
}

/// Where a load or a store goes.
inline Place place_of(const ir::Function& function, ir::Value access) {
  return split_pointer(function, function.arg(access, 0), function.memory[function[access].aux].offset);
}

/// Whether two runs of bytes with one root have one in common.
inline bool intersect(Place a, unsigned a_bytes, Place b, unsigned b_bytes) {
  return a.offset < b.offset + b_bytes && b.offset < a.offset + a_bytes;
}

}  // namespace comber::opt

#pragma once

#include <array>

#include "import/lower/context.h"

namespace comber::import {

/// The address of a memory instruction, and all that is known of its accesses.
struct Place {
  std::array<ir::Value, 4> args{};  ///< As ir::Op describes them.
  ir::Memory memory;
  OffsetRange range;
};

Place scratch_place(Context& cx, ir::Value address, uint64_t alignment);
/// The place `offset` bytes further on.
Place advanced(Context& cx, Place place, uint64_t offset);
/// The same for a b32 or b64 offset that is a multiple of `step`.
Place advanced(Context& cx, Place place, ir::Value offset, unsigned step);
/// Leaves the access no more alignment than `offset` has.
void lower_alignment(MemoryAccess& access, uint64_t offset);
/// Where an access may start, as MemoryAccess::begin counts.
OffsetRange bounds(const Context& cx, const Place& place);
void set_range(MemoryAccess& access, OffsetRange starts);
/// Takes an intrinsic's cache policy operand.
void apply_policy(ir::Memory& memory, uint64_t policy);

}  // namespace comber::import

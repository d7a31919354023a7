#include "import/lower/place.h"

#include <algorithm>

#include "ir/known_bits.h"
#include "ir/pointers.h"

namespace comber::import {

using ir::Flag;
using ir::Value;

Place scratch_place(Context& cx, Value address, uint64_t alignment) {
  const auto align_log2 = static_cast<uint8_t>(std::countr_zero(alignment));
  return {{address, cx.b.b32(0)}, {.access = {.space = Space::scratch, .align_log2 = align_log2}}};
}

Place advanced(Context& cx, Place place, uint64_t offset) {
  if (offset == 0) return place;
  if (place.memory.access.space == Space::buffer) {
    place.memory.offset += static_cast<int32_t>(offset);
  } else {
    place.args[0] = ir::ptr_add_imm(cx.b, place.args[0], offset, Flag::nuw);
  }
  if (place.memory.access.space == Space::flat)
    place.memory.margin = static_cast<uint16_t>(std::min<uint64_t>(place.memory.margin + offset, UINT16_MAX));
  lower_alignment(place.memory.access, offset);
  place.range = place.range.moved(static_cast<int64_t>(offset), static_cast<int64_t>(offset));
  return place;
}

Place advanced(Context& cx, Place place, Value offset, unsigned step) {
  Value& address = place.args[place.memory.access.space == Space::buffer ? 1 : 0];
  const Value fitted = cx.packer.bits(cx.integers.from_unsigned(offset, ir::bit_width(cx.b.type(address)))[0]);
  address = ir::ptr_add(cx.b, address, fitted, place.memory.access.space == Space::buffer ? Flag::none : Flag::nuw);
  lower_alignment(place.memory.access, step);
  place.range = {};
  return place;
}

void lower_alignment(MemoryAccess& access, uint64_t offset) {
  access.align_log2 = static_cast<uint8_t>(std::min<int>(access.align_log2, std::countr_zero(offset)));
}

OffsetRange bounds(const Context& cx, const Place& place) {
  if (place.memory.access.object != ir::object::unknown) return place.range;
  if (place.memory.access.space != Space::lds) return {};
  const ir::KnownBits known = cx.b.known(place.args[0]);
  return OffsetRange{0, 0}.moved(static_cast<int64_t>(known.one), static_cast<int64_t>(ir::unsigned_max(known, 32)));
}

void set_range(MemoryAccess& access, OffsetRange starts) {
  if (!starts.is_known()) return;
  access.flags |= AccessFlag::known_range;
  access.begin = starts.low;
  access.end = starts.high + access.bytes;
}

void apply_policy(ir::Memory& memory, uint64_t policy) {
  constexpr uint64_t volatile_bit = uint64_t{1} << 31;
  if ((policy & ~volatile_bit) > UINT8_MAX) fail("the cache policy {:#x} has bits that are not supported", policy);
  memory.cache = static_cast<uint8_t>(policy);
  if ((policy & volatile_bit) != 0) memory.access.flags |= AccessFlag::is_volatile;
}

}  // namespace comber::import

#include "emu/ops/accessor.h"

#include <cstring>

#include "emu/machine/machine.h"
#include "emu/ops/access.h"
#include "support/bits.h"
#include "support/error.h"

namespace comber::emu {

using Space = Location::Space;

Accessor::Window Accessor::window(const Location& at, unsigned lane) {
  Machine& machine = wave.machine;
  switch (at.space) {
    case Space::gds: return {.bytes = machine.gds};
    case Space::scratch:
      return {.bytes = std::span(wave.scratch).subspan(size_t{lane} * machine.scratch_bytes, machine.scratch_bytes)};
    case Space::lds: lds_.start(has_one_address); return {.bytes = wave.group.lds.bytes, .watch = &lds_};
    case Space::global: break;
  }
  const Allocation& region = machine.memory.region_at(at.address);
  const bool is_constant = at.address - region.base < region.first_writable;
  if (!is_constant) global_.start(has_one_address);
  return {region.base, region.bytes, region.first_writable, is_constant ? nullptr : &global_};
}

void Accessor::refuse(const char* verb, const Location& at, unsigned size, unsigned lane) {
  const std::string who = is_scalar(step) ? fmt::format("it {}", verb) : fmt::format("lane {} {}", lane, verb);
  if (at.space == Space::global) wave.machine.memory.refuse(who, at.address, size);
  fail("{} {} bytes out of bounds, at {} address {} ({} bytes)", who, size,
       at.space == Space::lds   ? "LDS"
       : at.space == Space::gds ? "GDS"
                                : "scratch",
       static_cast<int64_t>(at.address), window(at, lane).bytes.size());
}

void Accessor::read(const Location& at, unsigned size, uint8_t* data, unsigned lane) {
  const Window memory = window(at, lane);
  const uint64_t offset = at.address - memory.base;
  const unsigned inside = readable_bytes(offset, size, memory.bytes.size());
  const bool may_be_widened = at.space == Space::global || at.space == Space::lds;
  if (inside == 0 || (inside != size && !may_be_widened)) refuse("reads", at, size, lane);
  if (inside != size) fill_with_junk({data, size}, lane);
  std::memcpy(data, &memory.bytes[offset], inside);
  if (memory.watch == nullptr) return;
  if (!is_scalar(step)) return memory.watch->read(at.address, inside, lane);
  for (unsigned done = 0; done < inside; done += 4)
    memory.watch->read(at.address + done, std::min(inside - done, 4U), lane + done / 4);
}

void Accessor::write(const Location& at, unsigned size, const uint8_t* data, unsigned lane) {
  const Window memory = window(at, lane);
  const uint64_t offset = at.address - memory.base;
  if (offset < memory.first_writable || readable_bytes(offset, size, memory.bytes.size()) != size)
    refuse("writes", at, size, lane);
  uint8_t* place = &memory.bytes[offset];
  if (memory.watch != nullptr) memory.watch->write(at.address, size, lane, std::memcmp(place, data, size) != 0);
  std::memcpy(place, data, size);
}

/// Compilers widen a narrow atomic to its dword. The bytes past the end read as zero then, and must not change.
uint64_t Accessor::update(const Location& at, unsigned size, AtomicOp op, uint64_t first, uint64_t second,
                          unsigned lane) {
  if (at.address % size != 0) fail("lane {} has a misaligned address for an atomic", lane);
  const Window memory = window(at, lane);
  const uint64_t offset = at.address - memory.base;
  const unsigned inside = readable_bytes(offset, size, memory.bytes.size());
  if (offset < memory.first_writable || inside == 0 || (inside != size && size != 4)) refuse("writes", at, size, lane);
  uint64_t old = 0;
  std::memcpy(&old, &memory.bytes[offset], inside);
  const uint64_t changed = apply_atomic(op, size, old, first, second) & low_mask(size * 8);
  if ((changed & ~low_mask(inside * 8)) != 0) refuse("writes", at, size, lane);
  if (memory.watch != nullptr) memory.watch->update(at.address, inside, lane);
  std::memcpy(&memory.bytes[offset], &changed, inside);
  return old;
}

}  // namespace comber::emu

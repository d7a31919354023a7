#include "emu/machine/address_space.h"

#include <algorithm>
#include <new>

#include "support/bits.h"
#include "support/error.h"

namespace comber::emu {
namespace {

constexpr uint64_t slot_bytes = 2 * AddressSpace::largest_allocation;
constexpr uint64_t slot_count = 512;
constexpr uint64_t least_gap = 1 << 20;
constexpr size_t most_remembered_frees = 1 << 16;

void require_size(const std::string& name, uint64_t size) {
  if (size > AddressSpace::largest_allocation)
    fail("{} is larger than the emulator's limit of {} GiB", name, AddressSpace::largest_allocation >> 30);
}

}  // namespace

uint64_t AddressSpace::Zone::place(uint64_t size, uint64_t alignment) {
  if (++count < slot_count) return start + count * slot_bytes + slot_bytes / 2 - size / 2 / alignment * alignment;
  const uint64_t offset = align_up(slot_count * slot_bytes + packed_bytes + least_gap, alignment);
  if (offset + size > zone_bytes) fail("the emulator has run out of addresses");
  packed_bytes = offset + size - slot_count * slot_bytes;
  return start + offset;
}

Allocation& AddressSpace::insert(std::string name, uint64_t base, std::span<uint8_t> bytes) {
  auto entry = allocations_.upper_bound(base);
  if (entry != allocations_.begin() && (std::prev(entry)->second.holds(base) || std::prev(entry)->first == base))
    --entry;
  while (entry != allocations_.end() && entry->first < base + std::max<uint64_t>(bytes.size(), 1)) {
    if (!entry->second.is_freed()) fail("{} overlaps {}", name, entry->second.name);
    entry = allocations_.erase(entry);
  }
  return allocations_[base] = {.base = base, .size = bytes.size(), .bytes = bytes, .name = std::move(name)};
}

Allocation& AddressSpace::map(std::string name, std::span<uint8_t> bytes, Placement placement) {
  require_size(name, bytes.size());
  Zone& zone = placement.lifetime == Lifetime::launch ? of_launch_ : lasting_;
  Allocation& allocation = insert(std::move(name), zone.place(bytes.size(), placement.alignment), bytes);
  if (!placement.writable) allocation.first_writable = bytes.size();
  return allocation;
}

Allocation& AddressSpace::allocate(std::string name, uint64_t size, Placement placement) {
  require_size(name, size);
  // Pages from calloc cost nothing until they are touched.
  decltype(Allocation::owned) owned(static_cast<uint8_t*>(std::calloc(std::max<uint64_t>(size, 1), 1)), &std::free);
  if (owned == nullptr) throw std::bad_alloc();
  Allocation& allocation = map(std::move(name), {owned.get(), size}, placement);
  allocation.owned = std::move(owned);
  return allocation;
}

Allocation& AddressSpace::place(std::string name, uint64_t base, std::span<uint8_t> bytes) {
  require_size(name, bytes.size());
  if (base == 0 || base + bytes.size() < base) fail("{} cannot be at address {:#x}", name, base);
  return insert(std::move(name), base, bytes);
}

Allocation& AddressSpace::share(std::string name, std::span<uint8_t> bytes) {
  require_size(name, bytes.size());
  if (bytes.empty()) fail("{} is empty, so it has no address to share", name);
  Allocation& allocation = insert(std::move(name), reinterpret_cast<uint64_t>(bytes.data()), bytes);
  allocation.is_shared = true;
  return allocation;
}

Allocation& AddressSpace::starting_at(uint64_t base) {
  const auto found = allocations_.find(base);
  if (found == allocations_.end()) fail("no allocation starts at address {:#x}", base);
  Allocation& allocation = found->second;
  if (allocation.is_freed()) fail("{} has already been freed, by {}", allocation.name, allocation.freed_by);
  return allocation;
}

void AddressSpace::free(uint64_t base, std::string freed_by) {
  COMBER_ASSERT(!freed_by.empty());
  Allocation& allocation = starting_at(base);
  allocation.freed_by = std::move(freed_by);
  allocation.bytes = {};
  allocation.owned.reset();
  freed_.push_back(base);
  if (freed_.size() <= most_remembered_frees) return;
  const auto oldest = allocations_.find(freed_.front());
  if (oldest != allocations_.end() && oldest->second.is_freed()) allocations_.erase(oldest);
  freed_.pop_front();
}

void AddressSpace::forget(uint64_t base) { allocations_.erase(starting_at(base).base); }

void AddressSpace::end_launch() {
  // Without a limit on its stack, a process has its mappings among these addresses.
  auto entry = allocations_.lower_bound(of_launch_.start);
  while (entry != allocations_.end() && entry->first < of_launch_.start + zone_bytes)
    entry = entry->second.is_shared ? std::next(entry) : allocations_.erase(entry);
  of_launch_ = {of_launch_.start};
}

const Allocation& AddressSpace::nearest(uint64_t address) const {
  const Allocation* best = &nothing_;
  uint64_t distance = largest_allocation;
  const auto above = allocations_.upper_bound(address);
  if (above != allocations_.end() && above->first - address <= distance) {
    best = &above->second;
    distance = above->first - address;
  }
  if (above == allocations_.begin()) return *best;
  const Allocation& below = std::prev(above)->second;
  return below.holds(address) || address - below.base - below.size < distance ? below : *best;
}

}  // namespace comber::emu

#include "emu/machine/memory.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "support/error.h"

namespace comber::emu {
namespace {

constexpr size_t junk_words = 1021;

constexpr std::array<uint32_t, junk_words> make_junk() {
  std::array<uint32_t, junk_words> words{};
  uint32_t state = 1;
  for (uint32_t& word : words) {
    state = state * 1664525 + 1013904223;
    word = std::rotl(state, 13) | 0x7ff07f81;
  }
  return words;
}
constexpr std::array<uint32_t, junk_words> junk = make_junk();

}  // namespace

void fill_with_junk(std::span<uint8_t> bytes, uint32_t seed) {
  for (size_t start = size_t{seed} * 67 % junk_words; !bytes.empty(); start = 0) {
    const size_t size = std::min(bytes.size(), (junk_words - start) * 4);
    std::memcpy(bytes.data(), &junk[start], size);
    bytes = bytes.subspan(size);
  }
}

unsigned readable_bytes(uint64_t offset, unsigned size, uint64_t limit) {
  if (offset >= limit) return 0;
  if (size <= limit - offset) return size;
  return offset % std::bit_ceil(size) == 0 ? limit - offset : 0;
}

uint64_t Memory::map(std::string name, std::span<uint8_t> bytes, bool writable, uint64_t alignment) {
  constexpr uint64_t middle = uint64_t{1} << (slot_shift - 1);
  if (bytes.size() > middle) fail("{} is larger than the emulator's limit of {} GiB", name, middle >> 30);
  const uint64_t base = (regions_.size() << slot_shift) + middle - bytes.size() / 2 / alignment * alignment;
  regions_.push_back({base, bytes, writable ? 0 : bytes.size(), std::move(name)});
  return base;
}

void Memory::protect_below(uint64_t address) {
  Region& region = regions_[address >> slot_shift];
  region.first_writable = address - region.base;
}

const Memory::Region& Memory::region_at(uint64_t address) const {
  const uint64_t slot = address >> slot_shift;
  return regions_[slot < regions_.size() ? slot : 0];
}

void Memory::read(uint64_t address, unsigned size, uint8_t* data, int lane) const {
  const Region& region = region_at(address);
  const unsigned inside = readable_bytes(address - region.base, size, region.bytes.size());
  if (inside == 0) refuse("reads", address, size, lane);
  if (inside != size) fill_with_junk({data, size}, lane);
  std::memcpy(data, &region.bytes[address - region.base], inside);
}

uint8_t* Memory::writable(uint64_t address, unsigned size, int lane) const {
  const Region& region = region_at(address);
  const uint64_t offset = address - region.base;
  if (offset < region.first_writable || readable_bytes(offset, size, region.bytes.size()) != size) {
    refuse("writes", address, size, lane);
  }
  return &region.bytes[offset];
}

void Memory::refuse(const char* verb, uint64_t address, unsigned size, int lane) const {
  const Region& region = region_at(address);
  const std::string access = fmt::format("{} {} {} bytes", lane < 0 ? "it" : fmt::format("lane {}", lane), verb, size);
  if (region.base == 0) fail("{} out of bounds, at address {:#x}, where there is no memory", access, address);
  const auto offset = static_cast<int64_t>(address - region.base);
  if (readable_bytes(offset, size, region.bytes.size()) == size) {
    fail("{} at offset {} of {}, where it is read-only", access, offset, region.name);
  }
  fail("{} out of bounds, at offset {} of {} ({} bytes)", access, offset, region.name, region.bytes.size());
}

}  // namespace comber::emu

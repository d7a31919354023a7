#include "emu/machine/memory.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "support/bits.h"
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
  const uint64_t alignment = uint64_t{1} << std::countr_zero(offset | std::bit_ceil(size));
  return offset + size <= align_up(limit, alignment) ? limit - offset : 0;
}

std::string Memory::describe_place(uint64_t address) const {
  const Allocation& region = region_at(address);
  return fmt::format("offset {} of {} ({} bytes)", static_cast<int64_t>(address - region.base), region.name,
                     region.size);
}

void Memory::refuse(std::string_view who, uint64_t address, unsigned size) const {
  const Allocation& region = region_at(address);
  const std::string access = fmt::format("{} {} bytes", who, size);
  if (region.base == 0) fail("{} out of bounds, at address {:#x}, where there is no memory", access, address);
  if (region.is_freed())
    fail("{} after free, at {}, which was freed by {}", access, describe_place(address), region.freed_by);
  const uint64_t offset = address - region.base;
  if (readable_bytes(offset, size, region.size) == size)
    fail("{} at offset {} of {}, where it is read-only", access, offset, region.name);
  fail("{} out of bounds, at {}", access, describe_place(address));
}

}  // namespace comber::emu

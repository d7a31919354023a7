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

const Allocation& Memory::region_at(uint64_t address) const {
  if (!latest_->holds(address)) latest_ = &space_.nearest(address);
  return *latest_;
}

void Memory::read(uint64_t address, unsigned size, uint8_t* data, int lane) {
  const Allocation& region = region_at(address);
  const uint64_t offset = address - region.base;
  unsigned inside = readable_bytes(offset, size, region.bytes.size());
  if (inside == 0) inside = overrun("reads", address, size, lane);
  if (inside != size) fill_with_junk({data, size}, lane);
  if (inside != 0) std::memcpy(data, &region.bytes[offset], inside);
}

void Memory::write(uint64_t address, unsigned size, const uint8_t* data, int lane) {
  const Allocation& region = region_at(address);
  const uint64_t offset = address - region.base;
  if (readable_bytes(offset, size, region.bytes.size()) != size) size = overrun("writes", address, size, lane);
  if (size != 0) std::memcpy(writable(address, size, lane), data, size);
}

uint8_t* Memory::writable(uint64_t address, unsigned size, int lane) {
  const Allocation& region = region_at(address);
  const uint64_t offset = address - region.base;
  if (offset < region.first_writable || readable_bytes(offset, size, region.bytes.size()) != size) {
    fail("{}", describe("writes", address, size, lane));
  }
  std::vector<bool>& written = written_[&region];
  written.resize(region.bytes.size());
  std::fill_n(written.begin() + static_cast<ptrdiff_t>(offset), size, true);
  return &region.bytes[offset];
}

void Memory::check_unwritten(uint64_t address, unsigned size) {
  const Allocation& region = region_at(address);
  const uint64_t first = address - region.base;
  const std::vector<bool>& written = written_[&region];
  for (uint64_t offset = first; offset < std::min<uint64_t>(first + size, written.size()); ++offset) {
    if (!written[offset]) continue;
    warning = fmt::format("the kernel has written offset {} of {}, so the scalar cache may hold an older value", offset,
                          region.name);
    return;
  }
}

unsigned Memory::overrun(const char* verb, uint64_t address, unsigned size, int lane) {
  const Allocation& region = region_at(address);
  const uint64_t offset = address - region.base;
  const bool is_tiny_buffer = region.first_writable == 0 && !region.bytes.empty() && region.bytes.size() < tiny_buffer;
  if (!is_tiny_buffer || offset > smallest_allocation - size) fail("{}", describe(verb, address, size, lane));
  if (warning.empty()) warning = describe(verb, address, size, lane);
  return region.bytes.size() - std::min(offset, region.bytes.size());
}

std::string Memory::describe(const char* verb, uint64_t address, unsigned size, int lane) const {
  const Allocation& region = region_at(address);
  const std::string access = fmt::format("{} {} {} bytes", lane < 0 ? "it" : fmt::format("lane {}", lane), verb, size);
  if (region.base == 0)
    return fmt::format("{} out of bounds, at address {:#x}, where there is no memory", access, address);
  const auto offset = static_cast<int64_t>(address - region.base);
  if (region.is_freed()) {
    return fmt::format("{} after free, at offset {} of {} ({} bytes), which was freed by {}", access, offset,
                       region.name, region.size, region.freed_by);
  }
  if (readable_bytes(offset, size, region.bytes.size()) == size) {
    return fmt::format("{} at offset {} of {}, where it is read-only", access, offset, region.name);
  }
  return fmt::format("{} out of bounds, at offset {} of {} ({} bytes)", access, offset, region.name,
                     region.bytes.size());
}

}  // namespace comber::emu
